apiVersion: v1
kind: ConfigMap
metadata:
  name: theme
data:
  colour: ${upper(colour)}
