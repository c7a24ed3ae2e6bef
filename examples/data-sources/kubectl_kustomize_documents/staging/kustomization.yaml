namePrefix: staging-
configMapGenerator:
  - name: settings
    literals: [colour=blue]
