"""The errors of Java's loaders that several of the Java causes can lead to."""

from envaudit._diagnosis.traits import Message, Precision

NO_NATIVES = Message(
    "java-library",
    "no jar on the class path has a library for this platform",
    (r"could not load a native library: ([\w.+-]{1,200})",),
    precision=Precision.NAMES_WHAT_IS_MISSING,
)
CLASS_NOT_FOUND = Message("java-class", "", (r"NoClassDefFoundError: ([\w/$]{1,400})",))
