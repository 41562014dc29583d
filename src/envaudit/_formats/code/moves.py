"""Decodes what the other decoders pass over: the moves to and from any memory, and those of vector registers."""

from msgspec import Struct

from envaudit._formats.code import arm64, x86_64

VECTOR = 32  # vector registers are numbered from here


class Memory(Struct, frozen=True):
    base: int | None  # a register; without one, the offset is an address
    offset: int


class Load(Struct, frozen=True):
    register: int
    source: Memory | None = None  # None for a value that we do not follow
    size: int = 0


class Store(Struct, frozen=True):
    target: Memory
    size: int
    register: int | None = None
    constant: int = 0  # what is stored if no register is


class Insert(Struct, frozen=True):
    """Replaces 16 bits of a register, which is how arm64 builds a large constant."""

    register: int
    bits: int
    shift: int


Move = Load | Store | Insert

STORE_CONSTANT_BYTE = 0xC6
# The size of a vector move, by its opcode and prefix.
VECTOR_LOADS = {
    (0x0F10, b""): 16,
    (0x0F10, b"\xf2"): 8,
    (0x0F28, b""): 16,
    (0x0F6F, b"\x66"): 16,
    (0x0F6F, b"\xf3"): 16,
    (0x0F7E, b"\xf3"): 8,
}
VECTOR_STORES = {
    (0x0F11, b""): 16,
    (0x0F11, b"\xf2"): 8,
    (0x0F29, b""): 16,
    (0x0F7F, b"\x66"): 16,
    (0x0F7F, b"\xf3"): 16,
    (0x0FD6, b"\x66"): 8,
}
VECTOR_OPCODES = {
    0x0F10,
    0x0F11,
    0x0F16,
    0x0F28,
    0x0F29,
    0x0F57,
    0x0F6C,
    0x0F6E,
    0x0F6F,
    0x0F7E,
    0x0F7F,
    0x0FD6,
    0x0FEF,
}


def x86_64_moves(code: bytes, address: int) -> list[Move]:
    """Of one whole instruction."""
    start = x86_64.OPCODE.match(code)
    opcode = int.from_bytes(start[3]) if start else 0
    if start is None or opcode not in x86_64.HAS_OPERANDS:
        return []
    rex, prefixes = start["rex"][0] if start["rex"] else 0, start["prefixes"]
    operands = x86_64.read_operands(code + b"\0", start.end(), rex)
    if operands is None:
        return []
    memory = _x86_64_memory(operands, address + len(code), prefixes)
    if opcode in VECTOR_OPCODES:
        return _x86_64_vector_moves((opcode, prefixes), operands, memory)
    size = 8 if rex & x86_64.REX_W else 2 if b"\x66" in prefixes else 4
    if memory is None:
        return []
    if opcode == x86_64.LOAD and size > 2:
        return [Load(operands.register, memory, size)]
    if opcode == x86_64.STORE:
        return [Store(memory, size, operands.register)]
    if opcode in (x86_64.STORE_CONSTANT, STORE_CONSTANT_BYTE):
        constant = int.from_bytes(code[operands.end :], "little", signed=True)
        return [Store(memory, 1 if opcode == STORE_CONSTANT_BYTE else size, None, constant)]
    return []


def _x86_64_memory(operands: x86_64.Operands, next_address: int, prefixes: bytes) -> Memory | None:
    if b"\x64" in prefixes or b"\x65" in prefixes:  # the thread's own memory
        return None
    if operands.is_rip_relative:
        return Memory(None, next_address + operands.offset)
    return None if operands.base is None else Memory(operands.base, operands.offset)


def _x86_64_vector_moves(form: tuple[int, bytes], operands: x86_64.Operands, memory: Memory | None) -> list[Move]:
    register = VECTOR + operands.register
    if memory and form in VECTOR_LOADS:
        return [Load(register, memory, VECTOR_LOADS[form])]
    if memory and form in VECTOR_STORES:
        return [Store(memory, VECTOR_STORES[form], register)]
    # Either operand may be the one that is written.
    return [Load(register), *([Load(VECTOR + operands.other)] if isinstance(operands.other, int) else [])]


def arm64_moves(code: bytes, address: int) -> list[Move]:
    """Of one whole instruction."""
    word = int.from_bytes(code, "little")
    register = word & 31
    if word & 0x7F800000 == 0x72800000:  # movk
        return [Insert(register, word >> 5 & 0xFFFF, 16 * (word >> 21 & 3))]
    if word & 0x0E000000 == 0x0E000000:  # arithmetic on vectors
        return [Load(VECTOR + register)]
    if word & 0x0A000000 != 0x08000000:
        return []
    is_vector, is_load, base = word >> 26 & 1, word >> 22 & 1, word >> 5 & 31
    registers, size, memory = [register], 1 << (word >> 30), None
    if word & 0x38000000 == 0x28000000:  # a pair
        registers.append(word >> 10 & 31)
        size = 4 << (word >> 30 if is_vector else word >> 31)
        memory = None if word >> 23 & 1 else Memory(base, size * arm64.signed(word >> 15, 7))
    elif word & 0x3B000000 == 0x18000000:  # a literal
        is_load, size = True, 4 << (word >> 30)
        memory = Memory(None, address + arm64.SIZE * arm64.signed(word >> 5, 19)) if is_vector or size <= 8 else None
    elif word >> 23 & 1 and not is_vector:  # a load with sign extension
        return []
    else:
        size = 16 if word >> 23 & 1 else size
        if word & 0x3B000000 == 0x39000000:
            memory = Memory(base, size * (word >> 10 & 0xFFF))
        elif word & 0x3B200C00 == 0x38000000:
            memory = Memory(base, arm64.signed(word >> 12, 9))

    moves: list[Move] = []
    for number, register in enumerate(registers):
        place = memory and Memory(memory.base, memory.offset + number * size)
        is_zero = register == arm64.ZERO and not is_vector
        if is_load and not is_zero:
            moves.append(Load(register + VECTOR * is_vector, place, size))
        elif place and not is_load:
            moves.append(Store(place, size, None if is_zero else register + VECTOR * is_vector))
    return moves
