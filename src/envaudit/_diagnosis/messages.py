"""The error messages that several causes can lead to. One that belongs to a single cause is in that cause's module."""

from envaudit._diagnosis.traits import ANY_LOAD_FAILURE, Effect, Message, Precision

# Every repeat is bounded, or is tried only where a word starts, so that matching takes linear time.
A_NAME = r"(?<![^\s'\"`(\[])([^\s'\"`(\[]{1,1024})"
A_SYMBOL = r"([\w$?@.<>]{1,4096}(?<![.]))"
QUOTED = r"[`'\"\u2018\u201e\u00bb\u00ab]([^`'\"\u2019\u201c\u00bb\u00ab]{1,4096})['\"\u2019\u201c\u00bb\u00ab]"
A_LIBRARY = r"[^\s:'\"]{0,1024}\.(?:so(?:\.\d[\w.]{0,30})?|dylib|dll|pyd)"
ITS_OWN_NAME = r"lib(?!rar)[\w+-]{2,100}(?:\.[\w+-]{1,20}){0,8}|[\w.+-]{1,200}\.(?:dll|dylib|so(?:\.\d{1,9}){0,4})\b"
NO_NAME = r"(?!(?i:the|this|an?|any|shared|dynamic|native|required|necessary|specified|given|JNI)\b|[\d.]{1,20}\s)"
WHY_A_SYMBOL = "which library should have had it: another version or C++ ABI, an older copy, or one that is not linked"
WHO_HAS_IT = "envaudit symbol NAME TARGET shows who has it, or something like it"
WHERE_IT_LOOKS = "envaudit tree FILE shows what the file that was being loaded needs, and where each is looked for"
# Other kinds of exception, such as ValueError, mostly speak of data. They count only if they name a native file.
A_CHECKS_ERROR = (
    r"(?:\b(?:Import|Runtime|System|OS)Error: |(?:Error|Exception): (?=[^\n]{0,1200}?\.(?:so|dylib|dll|pyd)\b))"
    r"(?:(?!Error:)[^\n]){0,300}?"
)
A_MODULE = r"(?<![\w.])(?P<scope>[\w.]{1,400})"

VERSION_NOT_FOUND = Message(
    "version",
    "a library was found, but lacks a version that is needed",
    (r"version [`']([\w.+-]{1,200})' not found", r"Incompatible library version"),
    unknown="whether that library is too old, or hides a newer copy",
    next_step="envaudit tree FILE shows which copy the file that needs it gets, and why",
    effects=(Effect.SYMBOL_NOT_FOUND,),
    precision=Precision.NAMES_WHAT_IS_MISSING,
)

LINKER_SYMBOL = Message(
    "link-symbol",
    "the linker found no definition of a symbol",
    (
        rf"undefined reference to (?:symbol )?{QUOTED}",
        rf"\(\.[\w.]{{1,200}}\+0x[\da-f]{{1,16}}\):[^`'\"\n]{{1,60}}?{QUOTED}",  # GNU ld in any language
        r"error: undefined symbol: ([^\n]{1,4096})",
        r"\"([^\"\n]{1,4096})\", referenced from:",
        r"LNK20(?:19|01):[^\"\n]{1,60}\"[^\"\n]{1,4096}\" \(([^\s()]{1,4096})\)",
        rf"LNK20(?:19|01): unresolved external symbol {A_SYMBOL}",
    ),
    unknown=WHY_A_SYMBOL,
    next_step=WHO_HAS_IT,
    effects=(Effect.SYMBOL_NOT_FOUND,),
    precision=Precision.NAMES_WHAT_IS_MISSING,
)

SYMBOL_NOT_FOUND = Message(
    "symbol",
    "the libraries were found, but none of them has a symbol",
    (
        rf"(?<!error:\s)undefined symbol: ((?:\w{{1,200}}::)[^\n]{{1,4096}}|{A_SYMBOL[1:-1]})",
        rf"symbol {A_SYMBOL},? version \S{{1,200}} not defined in file",  # older glibc
        rf"Error relocating [^:\n]{{1,1024}}+: {A_SYMBOL}: symbol not found",
        rf"Symbol not found: \(?{A_SYMBOL}",
        rf"symbol not found in flat namespace ['(]{A_SYMBOL}",
        rf"The procedure entry point {A_SYMBOL}",
        rf"dlsym\([^,\n]{{1,40}}, {A_SYMBOL}\): symbol not found",  # ctypes on macOS
        rf"AttributeError: function '{A_SYMBOL}' not found",  # and on Windows
        # In any language, a mangled name beside a library.
        rf"\.so[\d.]{{0,20}}: [^:\n]{{1,60}}: (?=_Z){A_SYMBOL}",
        r"(?<![\w?@$])(\?[?\w$]{1,200}+@[\w$?@]{1,4096}+)(?=[^\n]{1,200}\.(?i:dll|exe|pyd)\b)",
    ),
    unknown=WHY_A_SYMBOL,
    next_step=WHO_HAS_IT,
    effects=(Effect.SYMBOL_NOT_FOUND,),
    precision=Precision.NAMES_WHAT_IS_MISSING,
)

LINKER_LIBRARY = Message(
    "link-library",
    "the linker did not find a library",
    (
        r"(?:cannot find|unable to find library|library not found for) -l:?([\w.+-]{1,200})",
        r"ld: library '([^'\n]{1,200})' not found",
        r"LNK1(?:104|181): cannot open (?:input )?file '([^'\n]{1,400})\.lib'",
    ),
    unknown="whether it is absent, or in a directory that was not given with -L",
    precision=Precision.NAMES_WHAT_IS_MISSING,
)

LIBRARY_NOT_FOUND = Message(
    "library",
    "a library was not found, or only a build for another architecture",
    (
        rf"{A_NAME}: cannot open shared object file",
        rf"Error loading shared library {A_NAME}: No such file",
        rf"{A_NAME} => not found",  # ldd
        rf"Library not loaded: '?{A_NAME}",
        rf"{A_NAME}, needed by [^\n,]{{1,1024}}+, not found",
        r"cannot proceed because ([\w.+-]{1,200}) was not found",
        r"start because ([\w.+-]{1,200}) is missing",
        rf"Can't load library: {A_NAME}",
        r"(?:Could not load (?:dynamic )?library|CuPy failed to load) "
        r"'?((?:lib)?(?:cu|nv|nccl)[\w-]{0,60}\.(?:dll|so(?:\.\d{1,3}){0,3}))",
        r"Unable to load any of \{(lib\w{1,60}\.so\.\d{1,3})",
        r"Library ([\w.-]{1,200}) is not found or cannot be loaded",
    ),
    unknown="whether it is absent, off the search path, or there under another name",
    next_step=WHERE_IT_LOOKS,
    effects=(Effect.LIBRARY_NOT_FOUND, Effect.UNUSABLE_FILE),
    precision=Precision.NAMES_WHAT_IS_MISSING,
)

WRONG_PLATFORM = Message(
    "platform",
    "a binary is for another architecture or system",
    (
        r"wrong ELF class|ELF file OS ABI invalid|ELF file data encoding not",
        r"incompatible architecture|missing compatible architecture|but wrong architecture",
        r"no matching architecture|LNK1112",
        r"Possible cause: can't load|Can't load [\w -]{1,30}\.dll on a|skipping incompatible|incompatible with elf",
    ),
    advice="install or build it for the platform of the program that loads it",
)

NOT_A_LIBRARY = Message(
    "damage",
    "a file is not a whole library of this system's format",
    (
        r"invalid ELF header|file too short|ELF file's phentsize|cannot read file data|not a mach-o file",
        r"Exec format error|WinError 193|is not a valid Win32 application",
    ),
    unknown="whether it is damaged, a placeholder such as a Git LFS pointer, or built for another OS or architecture",
    next_step="envaudit scan FILE says which of these it is",
)

JAVA_METHOD = Message(
    "java-method",
    "no loaded library has the function behind a native method",
    (r"UnsatisfiedLinkError: '?(?:[\w.$\[\]]{1,400} )?([\w$]{1,200}(?:\.[\w$]{1,200}){1,30})\(",),
    unknown="whether the class was renamed by shading, the library is of another version, or it was never loaded",
)

GPU_LIBRARY = Message(
    "gpu-library",
    "a framework could not load one of CUDA's libraries, and will not use the GPU",
    (
        r"Cannot dlopen some GPU libraries|Failed to create (?:CUDA|Tensorrt)ExecutionProvider|Failed to import CuPy",
        r"Unable to load (?:cu(?:DNN|BLAS|SPARSE|SOLVER|FFT|PTI)|CUDA)\. Is it installed",
        r"CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED|Invalid handle\. Cannot load symbol cudnn",
    ),
    unknown="which library, and whether it is absent, of another CUDA, or off the search path",
    precision=Precision.VAGUE,
    effects=(Effect.LIBRARY_NOT_FOUND,),
)

TWO_COPIES = Message(
    "copies",
    "two copies of one library met in a process",
    (r"OMP: Error #15|library version mismatch|Cannot mix incompatible Qt",),
    unknown="where the copies come from",
)

LOAD_FAILED = Message(
    "dependency",
    "a library, or one that it needs, could not be loaded",
    (
        r"DLL load failed(?: while importing (\w{1,200}))?|(?:WinError|\(Error) 12[67]|0x[Cc]0{5}(?:135|139|07[Bb])",
        r"Can't find dependent libraries|\(or one of its dependencies\)|specified procedure could not be found",
        r"Could not load this library|dlopen\([^\n()]{1,1024}+\): (?:tried:|image not found|no suitable image)",
        r"code signature (?:invalid|in\s)|LoadLibrary failed with error",
        r"cannot dynamically load|Inconsistency detected by ld\.so|no version information available",
        rf"(?:Error|shared libraries): ({A_LIBRARY}): \S",  # glibc in any language
        r"UnsatisfiedLinkError",
    ),
    unknown="which library is at fault, or why",
    next_step=WHERE_IT_LOOKS,
    effects=ANY_LOAD_FAILURE,
    precision=Precision.VAGUE,
)

OPERATOR_ABSENT = Message(
    "operator",
    "a native extension that should have registered an operator did not load",
    (r"operator \w{1,100}::\w{1,100} does not exist",),
    unknown="why not, since the package hid the loader's message",
    next_step="envaudit scan --verify loads the package's files one by one",
    effects=ANY_LOAD_FAILURE,
    precision=Precision.VAGUE,
)

NO_MODULE = Message(
    "module",
    "Python found no module of that name for this interpreter",
    (
        r"No module named '?([\w.]{1,400})",
        r"cannot import name '(?P<member>\w{1,200})' from (?:partially initialized module )?'(?P<scope>[\w.]{1,400})'",
    ),
    unknown="whether it is a native module, and whether it is absent, unbuilt, hidden or built for another Python",
    next_step="print the package's __file__ to see which copy Python imports, and look for the module beside it",
    effects=(Effect.UNUSABLE_FILE,),
    precision=Precision.VAGUE,
)

SYSTEM_TOO_OLD = Message(
    "system-version",
    "the binary was built on a newer system than this one",
    (r"version [`'](GLIBC_[\d.]{1,20})' not found", r"built for (macOS\s[\d.]{1,12}) which is newer than running"),
    advice="use a build for an older system, or build it on this one; never replace the system's C library",
    precision=Precision.NAMES_THE_CAUSE,
)

INIT_FAILED = Message(
    "initialisation",
    "a DLL was found, and then its own start-up code failed",
    (r"(?:WinError|\(Error) 1114|DLL\) initialization routine failed",),
    unknown="why; a common reason is an older msvcp140.dll that another package had loaded first",
    next_step="import the failing package first, in a new process, to see whether the order matters",
)

OPENING_FAILED = Message(
    "opened-library",
    "a package tried to open a library, and could not",
    (
        r"cannot load library '([^'\n]{1,1024})'",  # cffi
        r"(?:no library called|locate a library called) [\"']([^\"'\n]{1,200})",
        r"No library named [\"']?([\w.+-]{1,100})",
        rf"(?i:(?:could not|couldn't|cannot|can't|failed to|unable to) (?:find/load|find|load|locate|open))"
        rf"(?: the)?(?: shared| dynamic| native)?(?: library| lib| object file:?)? ['\"]?({ITS_OWN_NAME})",
        r"(?i:(?:could not|couldn't|cannot|can't|failed to|unable to) (?:find|load|locate))(?: the)? "
        rf"{NO_NAME}([\w.+-]{{2,100}}) (?:shared |dynamic |native |C )?library",
        rf"(?<![\w.+-]){NO_NAME}([\w.+-]{{2,100}}) (?:shared )?library not found(?! for -l)",
        r"Library [\"']([\w.+-]{1,100})[\"'] not found",
        r"Could not find lib ([\w.+-]{1,100})",
        r"which depends on \"([\w.+-]{1,200})\" which is missing",
    ),
    unknown="whether it is absent, off the search path, or there but unable to load",
    next_step="open it by hand with ctypes.CDLL, which gives the loader's own message",
    effects=ANY_LOAD_FAILURE,
)

QT_PLUGIN = Message(
    "qt-plugin",
    "Qt could not use its plugin for the windowing system",
    (r"Could not (?:load|find) the Qt platform plugin \"(\w{1,40})\"",),
    unknown="whether the plugin lacks a library, belongs to another copy of Qt, or found no display",
    next_step="run the program with QT_DEBUG_PLUGINS=1, which gives the loader's own message",
    effects=ANY_LOAD_FAILURE,
)

C_API_REFUSED = Message(
    "c-api",
    "a module was compiled against another version of a package's C API",
    (
        rf"{A_MODULE}\.(?P<member>\w{{1,200}}) (?:size changed|has the wrong size)",
        rf"{A_MODULE} does not export expected C (?:function|variable) (?P<member>\w{{1,200}})",
        r"C (?:function|variable) (?P<scope>[\w.]{1,400})\.(?P<member>\w{1,200}) has wrong signature",
        r"the sip module implements A[BP]I",
        r"Incompatible Language version \d",  # tree-sitter
    ),
    advice="install the release of that package which the module was built for, or rebuild the module against this one",
    precision=Precision.NAMES_WHAT_IS_MISSING,
)

ILLEGAL_INSTRUCTION = Message(
    "illegal-instruction",
    "the process met an instruction that the processor does not have",
    (
        r"(?i:illegal (?:hardware )?instruction)|\bSIGILL\b(?!:)|trap invalid opcode",
        r"_ILLEGAL_INSTRUCTION|EXC_BAD_INSTRUCTION",
        r"(?i:0xc000001d)|-1073741795\b|\b3221225501\b",  # Windows' status, also as an exit code
        r"(?i:exit(?:ed)?(?: with)? (?:code|status)):? \(?132\b|Exited \(132\)",  # a shell adds 128 to the signal
    ),
    unknown="which file holds the instruction; some code also stops itself with one when a check fails",
    precision=Precision.NAMES_THE_CAUSE,
)

CRASH = Message(
    "crash",
    "the process crashed in native code",
    (
        r"[Ss]egmentation (?:fault|violation)|Fatal Python error: Aborted|\bSIG(?:SEGV|ABRT)\b(?!:)",
        r": line \d{1,9}: \d{1,9} Aborted\b|(?m:^Aborted$)",  # as a shell says it
        r"Aborted \(core dumped\)|Abort trap|segfault at [\da-f]{1,16} ip|EXC_BAD_ACCESS",
        r"fatal exception: access violation|_ACCESS_VIOLATION|(?i:0xc0000005)|-1073741819\b|\b3221225477\b",
        r"(?i:exit(?:ed)?(?: with)? (?:code|status)):? \(?139\b|Exited \(139\)",
        r"(?:free|malloc|munmap_chunk)\(\): invalid|double free or corruption",  # glibc's heap
    ),
    unknown="why; it may be a bug in that code, or two builds that do not fit",
    precision=Precision.VAGUE,
)

BUILDS_DIFFER = Message(
    "builds",
    "a package found that two builds do not fit each other",
    (
        rf"{A_CHECKS_ERROR}(?:(?:not |in)compatible (?:with|version)|(?i:version mismatch)|is incompatible\b)",
        rf"{A_CHECKS_ERROR}(?:built|compiled|linked) (?:against|for|with) (?:an? )?(?:different|another|older|newer)",
        rf"{A_CHECKS_ERROR}(?:built|compiled) (?:against|for|with) [^\n]{{1,200}}?\bbut\b",
        r"referenced unknown base type(?: \"([\w:]{1,400})\")?",  # pybind11
        r"This program (?:requires|was compiled against) version [\d.]{1,20} of the Protocol",
    ),
    unknown="which two, and whether a version is wrong or one package's files have replaced another's",
    precision=Precision.VAGUE,
)

REGISTERED_TWICE = Message(
    "registered",
    "two native files registered the same name in one process",
    (
        r"type [\"']([\w.:<>]{1,200})[\"'] (?:is|was) already registered",  # pybind11 and nanobind
        r"File already exists in database: ([\w./-]{1,400})",  # protobuf
        r"Option '([\w.-]{1,200})' registered more than once",  # LLVM
        r"[Ff]lag '(\w{1,200})' was defined more than once",  # gflags and Abseil
        r"Only a single TORCH_LIBRARY can be used to register the namespace (\w{1,200})",
    ),
    unknown="which file registered it first; that may be the same file, imported under another name",
)

IMPORTED_TWICE = Message(
    "imported-twice",
    "an extension module was started twice in one process",
    (
        r"cannot load module more than once per process",  # NumPy, and the example in Python's manual
        r"may only be initialized once per interpreter process|PyO3 modules do not yet support subinterpreters",
        r"can only be loaded into one interpreter per process",  # Cython
        r"does not support loading in subinterpreters",
    ),
    advice=(
        "import it only once, under one name and in one interpreter: do not reload it or take it out of sys.modules, "
        "as coverage does when --source or --cov names a submodule"
    ),
    is_a_cause=True,
    precision=Precision.NAMES_THE_CAUSE,
)

UNKNOWN_ERROR = Message(
    "unknown",
    "an import failed in words that envaudit does not know",
    (),  # it stands for any exception that no other message matches
    effects=(*ANY_LOAD_FAILURE, Effect.REFUSED_AFTER_LOADING),
    precision=Precision.VAGUE,
)

# What can come of two builds of one thing that meet in a process.
OF_TWO_BUILDS = (BUILDS_DIFFER, REGISTERED_TWICE, CRASH)

SHARED = (
    INIT_FAILED,
    QT_PLUGIN,
    VERSION_NOT_FOUND,
    LINKER_SYMBOL,
    SYMBOL_NOT_FOUND,
    LINKER_LIBRARY,
    LIBRARY_NOT_FOUND,
    WRONG_PLATFORM,
    NOT_A_LIBRARY,
    JAVA_METHOD,
    GPU_LIBRARY,
    TWO_COPIES,
    LOAD_FAILED,
    OPENING_FAILED,
    OPERATOR_ABSENT,
    NO_MODULE,
    SYSTEM_TOO_OLD,
    IMPORTED_TWICE,
)
