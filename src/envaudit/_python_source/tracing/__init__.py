"""Works out what importing a module would do, by evaluating its source on paper. None of the target's code runs.

Whatever cannot be worked out is `Unknown`, and a branch on it is followed both ways. So a trace that ends in an
exception on every path shows an import that must fail. `tracer.py` is the way in.
"""
