"""Opens files with our readers, and garbles them."""

from contextlib import ExitStack, closing

from envaudit._formats.elf.exports import ANY_DEFAULT
from envaudit._formats.store import BinaryStore
from envaudit._model.binary import Binary
from envaudit._sources.folder import FolderTree, tree_path

OPEN_TREES = ExitStack()


def read(path, arch=None):
    OPEN_TREES.close()  # a tree opens its files again on request
    return BinaryStore(OPEN_TREES.enter_context(closing(FolderTree())), arch).open(tree_path(str(path)))


def exercise(binary):
    """Ask a binary everything that is read lazily."""
    if isinstance(binary, Binary):
        names = {name for group in binary.imports for name in group.names} | set(binary.exports()) | {"f"}
        binary.defines(names)
        for name in names:
            binary.forward(name)
        list(binary.exports("f"))
        list(binary.strings(["lib"]))
        if binary.format == "elf":
            binary.called(names)
            binary.addressed(names)
            binary.stored(names)
            binary.registered_methods()
            binary.defines(names, ANY_DEFAULT)
        if binary.format == "pe":
            assert binary.file_version is None or len(binary.file_version) == 2
    return binary


def mutations(data, rng, count):
    """Copies with a few bytes or whole fields overwritten, favouring the values that upset a parser."""
    interesting = [at for at in range(4, len(data)) if any(data[max(at - 3, 0) : at + 4])]
    for _ in range(count):
        copy = bytearray(data)
        for at in rng.sample(interesting, rng.randint(1, 4)):
            new = rng.choice(
                [b"\0", b"\xff", b"\xff\xff\xff\x7f", b"\xff" * 8, bytes(4), rng.randbytes(1), rng.randbytes(2)]
            )
            copy[at : at + len(new)] = new
        yield bytes(copy)
