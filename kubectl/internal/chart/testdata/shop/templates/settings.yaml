apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "lib.name" . }}
data:
  values: {{ toJson .Values | quote }}
  greeting: {{ tpl .Values.greeting . }}
  file: {{ .Files.Get "files/note.txt" | quote }}
  release: {{ toJson .Release | quote }}
  cluster: {{ with .Capabilities.KubeVersion }}{{ .Version }} {{ .GitVersion }} {{ .Major }} {{ .Minor }}{{ end }}
  apis: {{ .Capabilities.APIVersions | sortAlpha | join " " }}
  one: {{ (lookup "v1" "Namespace" "" "default").metadata.uid }}
  many: "{{ range (lookup "v1" "Service" "" "").items }}{{ .kind }} {{ .metadata.name }} {{ end }}"
  none: "{{ lookup "v1" "Secret" "default" "absent" }} {{ lookup "v1" "Service" "" "kubernetes" }}"
  text: |
    to the end
---
# an empty document
---
{{- if true -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: joined-to-the-dashes
{{- end }}
