apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "lib.name" . }}
data:
  values: {{ toJson .Values | quote }}
