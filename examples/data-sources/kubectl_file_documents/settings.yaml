apiVersion: v1
kind: ConfigMap
metadata:
  name: front
data:
  colour: blue
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: back
data:
  colour: green
