version: 1
rules:
  # A warning: two packages claim one native file with differing content, pip has replaced a conda package, or two jars
  # have different libraries at one resource path. One module under two suffixes counts as one file. Only one copy is
  # used, and removing either package breaks the other. Keep one: a command is given only if no module goes with the
  # other. It is an error for Netty's libraries, since Netty then loads neither. It is also one if a module that is left
  # from one build imports a module of the other, or a name that the other's Python code lacks.
  - id: clobbered-file
    description: Two packages claim one native file with differing content.
    for: load-failure
    match: {cause: clobbered-file}
    severity:
      error: {required: true}
      warning: {}
    message:
      - {text: "{provider_jar} and {jar} have different libraries at one resource path", when: {java: true}}
      - {text: "{providing} from PyPI was installed over conda's {failing}", when: {installer: conda, provider_installer: {not: conda}}}
      - "{providing} was installed over {failing}"
    details:
      - {label: files, text: "{files}"}
      - {label: lacks, text: "{missing}", when: {java: false, is_hidden: false}}
      - {label: and, text: "{related}"}
      - {label: why, text: "the order of the class path decides which is loaded, and the other jar's classes may not fit it", when: {java: true, required: false}}
      - {label: why, text: "Netty refuses to load a library of which it finds differing copies", when: {required: true, java: true}}
      - {label: breaks, text: "the import at {source_line}, since the modules now come from two builds", when: {required: true, java: false}}
      - {label: why, text: "both packages list these files, so updating or removing either will break the other", when: {java: false, is_hidden: false}}
      - {label: why, text: "each has a file for the module {missing}, and Python takes only the first", when: {is_hidden: true}}
    tests:
      error: [{cause: clobbered-file, required: true}]
      warning: [{cause: clobbered-file, required: false}]
      passes: [{cause: missing-symbol}]
