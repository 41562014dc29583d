"""The errors of the JVM, and of the loaders that Java libraries bring with them."""

from envaudit._diagnosis.traits import Effect, Message, Precision

A_LIBRARY = r"'?([\w./+-]{1,400}(?<![.]))"

NO_NATIVES = Message(
    "library",
    "Java code did not find a native library for this platform",
    (
        r"no ([\w.+-]{1,200}) in java\.library\.path",
        r"Could not find ([\w.+-]{1,200}) in class, module, and library paths",
        rf"(?:Unable to load library|Failed to locate library:|Couldn't load shared library) {A_LIBRARY}",
        rf"(?:could not load a native library:|Could not load native library) {A_LIBRARY}",
        r"Failed to load any of the given libraries: \[([\w.+-]{1,200})",
        r"Native library \(([\w./+-]{1,400})\) not found in resource path",
        r"(?:in classpath|in jar[^:\n]{0,40}): (/[\w./+-]{1,400}\.(?:so|dylib|jnilib|dll))",
        r"[Nn]o native library (?:is )?found for os\.name|was not found inside JAR|could not locate stub library",
        r"Resource [\w./+-]{1,200} was not found in ClassLoader",
    ),
    unknown="whether no jar has it, or it is there and one of the libraries that it needs is not",
    effects=(Effect.LIBRARY_NOT_FOUND, Effect.UNUSABLE_FILE),
    precision=Precision.NAMES_WHAT_IS_MISSING,
)

CLASS_NOT_FOUND = Message(
    "java-class",
    "a class was not found",
    (r"(?:NoClassDefFoundError:|failed to find class) ([\w$]{1,200}(?:/[\w$]{1,200}){1,30})",),
)

METHOD_NOT_DECLARED = Message(
    "java-registration",
    "a JNI library registered a method that its class does not have",
    (r"NoSuchMethodError: Method '?(?:[\w.$\[\]]{1,400} )?([\w$]{1,200}(?:\.[\w$]{1,200}){1,30})\(",),
    unknown="which jar has the library, and of which release it is",
)

DIFFERING_COPIES = Message(
    "java-copies",
    "two jars have different libraries at one path, and Netty loads neither",
    (r"Multiple resources found for '([\w./+-]{1,400})'",),
    unknown="which of the two to keep; mvn dependency:tree or gradle dependencies shows what brings each",
)

JNA_REFUSED = Message(
    "java-jna",
    "JNA found a libjnidispatch of another release than its classes",
    (r"incompatible JNA native library",),
    unknown="where that copy comes from; -Djna.nosys=true, with no jna.boot.library.path, makes JNA use its own",
    effects=(Effect.SYMBOL_NOT_FOUND,),
)

NO_JVM = Message(
    "java-jvm",
    "a Python package found no JVM that it can load",
    (r"JVM DLL not found|No JVM shared library file|Unable to find JAVA_HOME|no jvm dll found",),
    unknown="whether there is no JVM, or JAVA_HOME names one for another architecture",
    effects=(Effect.LIBRARY_NOT_FOUND, Effect.UNUSABLE_FILE),
)

NO_SUPPORT_JAR = Message(
    "java-jar",
    "a Python package did not find its own jar",
    (r"Can't find ([\w.]{1,100}\.jar) support library",),
    unknown="whether it was deleted, or left out when the program was packaged",
    effects=(Effect.UNUSABLE_FILE,),
)

NO_FONT = Message(
    "java-font",
    "the Java runtime found no font",
    (
        r"Fontconfig head is null",
        r"NullPointerException[^\n]{0,200}\s+at [\w./]{0,40}sun\.awt\.FontConfiguration\.getVersion",
    ),
    unknown="whether fontconfig is missing, or it is there and no font is",
    next_step="install fontconfig and a font, such as DejaVu",
    effects=(Effect.LIBRARY_NOT_FOUND,),
)

NO_EXECUTION = Message(
    "java-noexec",
    "a library was unpacked to a temporary directory in which nothing may be run, such as one mounted noexec",
    (
        r"UnsatisfiedLinkError: [^\n]{1,1024}?failed to map segment from shared object",
        r"exists but cannot be executed even when execute permissions set",
    ),
    advice="give the JVM a directory that is not mounted noexec, with -Djava.io.tmpdir=DIRECTORY"
    " (or for one library alone, -Djna.tmpdir or -Dio.netty.native.workdir)",
    is_a_cause=True,
    precision=Precision.NAMES_THE_CAUSE,
)

OTHER_CLASS_LOADER = Message(
    "java-class-loader",
    "two class loaders in one JVM loaded the same library, which the JVM allows to only one",
    (r"already loaded in another classloader",),
    advice="move the jar from the applications to the class loader that they share, such as Tomcat's lib directory,"
    " and restart the JVM; a redeployment alone leaves the old class loader in place",
    is_a_cause=True,
    precision=Precision.NAMES_THE_CAUSE,
)

JAVA_MESSAGES = (
    NO_NATIVES,
    CLASS_NOT_FOUND,
    METHOD_NOT_DECLARED,
    DIFFERING_COPIES,
    JNA_REFUSED,
    NO_JVM,
    NO_SUPPORT_JAR,
    NO_FONT,
    NO_EXECUTION,
    OTHER_CLASS_LOADER,
)
