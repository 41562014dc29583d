"""Reads the constants that machine code passes to functions, on x86-64 and arm64.

The decoders know only the instructions that compilers put between calls, and give up on any other. They are our own
because healthy scans use them, and importing a full disassembler would cost a fifth of such a scan.
"""
