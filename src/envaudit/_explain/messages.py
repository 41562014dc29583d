"""The messages of loaders, linkers and runtimes: how each is recognised, and what it can and cannot mean."""

import re

from msgspec import Struct

UNUSABLE = ("missing-file", "damaged-library", "wrong-platform", "python-abi-mismatch")
NOT_FOUND = ("missing-library", "library-off-path", "install-name-mismatch")
LACKING = (
    "version-skew",
    "cxx-abi-mismatch",
    "underlinked",
    "hidden-symbol",
    "shadowed-library",
    "runtime-too-old",
    "missing-symbol",
)
REFUSED = ("executable-stack", "duplicate-rpath")
ANY_FAILURE = (*UNUSABLE, *NOT_FOUND, *LACKING, *REFUSED, "load-order-conflict", "clobbered-file")


class Kind(Struct, frozen=True):
    id: str
    meaning: str
    causes: tuple[str, ...]  # the rules whose findings can explain it
    patterns: tuple[str, ...]  # a group is the name of what is at fault; a space stands for any white space
    unknown: str | None = None  # what the text cannot tell. Without it, the text proves the first of the causes.
    advice: str | None = None


# Every repeat is bounded, or is tried only where a word starts, so that matching takes linear time.
NAME = r"(?<![^\s'\"`(\[])([^\s'\"`(\[]{1,1024})"
SYMBOL = r"([\w$?@.<>]{1,4096}(?<![.]))"
QUOTED = r"[`'\"\u2018\u201e\u00bb\u00ab]([^`'\"\u2019\u201c\u00bb\u00ab]{1,4096})['\"\u2019\u201c\u00bb\u00ab]"
LIBRARY = r"[^\s:'\"]{0,1024}\.(?:so(?:\.\d[\w.]{0,30})?|dylib|dll|pyd)"
WHY_A_SYMBOL = "which library should have had it: another version or C++ ABI, an older copy, or one that is not linked"

KINDS = (
    Kind(
        "system-version",
        "the binary was built on a newer system than this one",
        ("runtime-too-old", "shadowed-library", "wrong-platform"),
        (r"version [`'](GLIBC_[\d.]{1,20})' not found", r"built for (macOS\s[\d.]{1,12}) which is newer than running"),
        advice="use a build for an older system, or build it on this one; never replace the system's C library",
    ),
    Kind(
        "version",
        "a library was found, but lacks a version that is needed",
        (*LACKING, "load-order-conflict"),
        (r"version [`']([\w.+-]{1,200})' not found", r"Incompatible library version"),
        "whether that library is too old, or hides a newer copy",
    ),
    Kind(
        "link-symbol",
        "the linker found no definition of a symbol",
        LACKING,
        (
            rf"undefined reference to (?:symbol )?{QUOTED}",
            rf"\(\.[\w.]{{1,200}}\+0x[\da-f]{{1,16}}\):[^`'\"\n]{{1,60}}?{QUOTED}",  # GNU ld in any language
            r"error: undefined symbol: ([^\n]{1,4096})",
            r"\"([^\"\n]{1,4096})\", referenced from:",
            r"LNK20(?:19|01):[^\"\n]{1,60}\"[^\"\n]{1,4096}\" \(([^\s()]{1,4096})\)",
            rf"LNK20(?:19|01): unresolved external symbol {SYMBOL}",
        ),
        WHY_A_SYMBOL,
    ),
    Kind(
        "symbol",
        "the libraries were found, but none of them has a symbol",
        (*LACKING, "load-order-conflict", "python-abi-mismatch", "wrong-platform", "clobbered-file"),
        (
            rf"(?<!error:\s)undefined symbol: ((?:\w{{1,200}}::)[^\n]{{1,4096}}|{SYMBOL[1:-1]})",
            rf"Error relocating [^:\n]{{1,1024}}+: {SYMBOL}: symbol not found",
            rf"Symbol not found: \(?{SYMBOL}",
            rf"symbol not found in flat namespace ['(]{SYMBOL}",
            rf"The procedure entry point {SYMBOL}",
            # In any language, a mangled name beside a library.
            rf"\.so[\d.]{{0,20}}: [^:\n]{{1,60}}: (?=_Z){SYMBOL}",
            r"(?<![\w?@$])(\?[?\w$]{1,200}+@[\w$?@]{1,4096}+)(?=[^\n]{1,200}\.(?i:dll|exe|pyd)\b)",
        ),
        WHY_A_SYMBOL,
    ),
    Kind(
        "link-library",
        "the linker did not find a library",
        (),
        (
            r"(?:cannot find|unable to find library|library not found for) -l:?([\w.+-]{1,200})",
            r"ld: library '([^'\n]{1,200})' not found",
            r"LNK1(?:104|181): cannot open (?:input )?file '([^'\n]{1,400})\.lib'",
        ),
        "whether it is absent, or in a folder that was not given with -L",
    ),
    Kind(
        "library",
        "a library was not found, or only a build for another processor",
        (*NOT_FOUND, *UNUSABLE, "version-skew", "load-order-conflict"),
        (
            rf"{NAME}: cannot open shared object file",
            rf"Error loading shared library {NAME}: No such file",
            rf"Library not loaded: '?{NAME}",
            rf"{NAME}, needed by [^\n,]{{1,1024}}+, not found",
            r"cannot proceed because ([\w.+-]{1,200}) was not found",
            r"start because ([\w.+-]{1,200}) is missing",
            r"no ([\w.+-]{1,200}) in java\.library\.path",
            r"Could not find ([\w.+-]{1,200}) in class, module, and library paths",
            rf"Can't load library: {NAME}",
        ),
        "whether it is absent, off the search path, or there under another name",
    ),
    Kind(
        "platform",
        "a binary is for another processor or system",
        ("wrong-platform", "damaged-library"),
        (
            r"wrong ELF class|ELF file OS ABI invalid|ELF file data encoding not|Exec format error",
            r"incompatible architecture|missing compatible architecture|but wrong architecture",
            r"no matching architecture|WinError 193|is not a valid Win32 application|LNK1112",
            r"Possible cause: can't load|Can't load [\w -]{1,30}\.dll on a|skipping incompatible|incompatible with elf",
        ),
        advice="install or build it for the platform of the program that loads it",
    ),
    Kind(
        "damage",
        "a file is not a whole library of this system's format",
        ("damaged-library", "wrong-platform"),
        (r"invalid ELF header|file too short|ELF file's phentsize|cannot read file data|not a mach-o file",),
        "whether it is damaged, a placeholder such as a Git LFS pointer, or built for another system",
    ),
    Kind(
        "stack",
        "a library asks for an executable stack, which the system refuses",
        ("executable-stack",),
        (r"cannot enable executable stack",),
        advice="use a newer release of it, or link it with -z noexecstack",
    ),
    Kind(
        "rpath",
        "a binary has one run path twice, which dyld refuses",
        ("duplicate-rpath",),
        (r"duplicate LC_RPATH",),
        advice="remove one with install_name_tool -delete_rpath, and sign the file again",
    ),
    Kind(
        "numpy",
        "a module was built for another major version of NumPy",
        ("numpy-abi-mismatch",),
        (r"compiled using NumPy 1\.x|numpy\.dtype size changed|_ARRAY_API not found|compiled against A[BP]I version",),
        advice="upgrade the package that was being imported, or install the NumPy that it was built for",
    ),
    Kind(
        "python",
        "a module was built for another version of Python",
        ("python-abi-mismatch",),
        (r"Module use of python\d{1,3}\.dll conflicts|does not define module export function",),
        advice="install the package again with this Python",
    ),
    Kind(
        "java-method",
        "no loaded library has the function behind a native method",
        ("jni-method-missing", "javacpp-version-mix", "stale-cache", "shadowed-library"),
        (r"UnsatisfiedLinkError: '?(?:[\w.$\[\]]{1,400} )?([\w$]{1,200}(?:\.[\w$]{1,200}){1,30})\(",),
        "whether the class was renamed by shading, the library is of another version, or it was never loaded",
    ),
    Kind(
        "javacpp",
        "JavaCPP and one of its presets are of different releases",
        ("javacpp-version-mix",),
        (r"Versions of org\.bytedeco:[^\n]{1,200} do not match",),
        advice="take all org.bytedeco artifacts from one JavaCPP release",
    ),
    Kind(
        "copies",
        "two copies of one library met in a process",
        ("duplicate-runtime", "load-order-conflict"),
        (r"OMP: Error #15|library version mismatch|Cannot mix incompatible Qt|already loaded in another classloader",),
        "where the copies come from",
    ),
    Kind(
        "dependency",
        "a library, or one that it needs, could not be loaded",
        ANY_FAILURE,
        (
            r"DLL load failed(?: while importing (\w{1,200}))?|WinError (?:12[67]|1114)|0x[Cc]0{5}(?:135|139|07[Bb])",
            r"Can't find dependent libraries|\(or one of its dependencies\)|specified procedure could not be found",
            r"Could not load this library|dlopen\([^\n()]{1,1024}+\): (?:tried:|image not found|no suitable image)",
            r"allocate memory in static TLS|initial-exec TLS resolves|code signature (?:invalid|in\s)",
            r"cannot dynamically load|Inconsistency detected by ld\.so|no version information available",
            rf"(?:Error|shared libraries): ({LIBRARY}): \S",  # glibc in any language
            r"UnsatisfiedLinkError",
        ),
        "which library is at fault, or why",
    ),
    Kind(
        "interpreter",
        "Python itself could not be started",
        ("broken-interpreter",),
        (r"bin/python[\d.]{0,8}'?: (?:No such file|bad interpreter|not found|cannot execute)|No Python at",),
        "whether the path is wrong, or the Python that the environment was made from is gone",
    ),
    Kind(
        "operator",
        "a native extension that should have registered an operator did not load",
        ANY_FAILURE,
        (r"operator \w{1,100}::\w{1,100} does not exist",),
        "why not, since the package hid the loader's message",
    ),
    Kind(
        "crash",
        "the process touched a part of a mapped file that is not there",
        ("damaged-library",),
        (r"SIGBUS|Bus error",),
        "whether that file is a truncated library",
    ),
    Kind(
        "module",
        "Python found no module of that name for this interpreter",
        UNUSABLE,
        (r"No module named '?([\w.]{1,400})",),
        "whether it is a native module, and whether it is absent or built for another Python",
    ),
)


def compiled(pattern: str) -> re.Pattern[str]:
    """Text may be wrapped at any space. Those inside brackets are left alone."""
    return re.compile(re.sub(r"\\.|\[(?:\\.|[^\]])*\]| ", lambda m: r"\s{1,80}" if m[0] == " " else m[0], pattern))
