# A plugin is built against one minor version of its framework. List the pairs that you have approved.
version: 1
rules:
  - id: example/pinned-pairs
    description: A plugin may be installed only with the framework version that it is approved for.
    severity: error
    for: package
    match:
      name: [tensorflow-text, torchaudio]
    unless:
      - {name: tensorflow-text, version: 2.18.*, installed: {name: [tensorflow, tensorflow-cpu], version: 2.18.*}}
      - {name: tensorflow-text, version: 2.19.*, installed: {name: [tensorflow, tensorflow-cpu], version: 2.19.*}}
      - {name: torchaudio, version: 2.5.*, installed: {name: [torch, pytorch], version: 2.5.*}}
      - {name: torchaudio, version: 2.6.*, installed: {name: [torch, pytorch], version: 2.6.*}}
    message: "{name} {version} and the installed framework are not an approved pair"
    fix:
      - {when: {name: tensorflow-text}, summary: "install both at 2.18 or both at 2.19"}
      - {when: {name: torchaudio}, summary: "install both at 2.5 or both at 2.6"}
    tests:
      flags:
        - {name: tensorflow-text, version: 2.18.1, installed: [{name: tensorflow, version: 2.19.0}]}
        - {name: torchaudio, version: 2.5.1}
      passes:
        - {name: tensorflow_text, version: 2.18.1, installed: [{name: tensorflow-cpu, version: 2.18.0}]}
        - {name: torchaudio, version: 2.6.0, installed: [{name: numpy, version: 2.2.0}, {name: torch, version: 2.6.0+cpu}]}
