"""What the JNI libraries on a class path expect of its classes, and the reverse."""
