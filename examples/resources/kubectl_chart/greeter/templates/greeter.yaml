apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  TOKEN: {{ .Values.token | default (randAlphaNum 24) | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name | quote }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name | quote }}}
    spec:
      containers:
        - name: greeter
          image: {{ .Values.image.repository }}:{{ .Values.image.tag }}
          args: [{{ .Values.greeting | quote }}]
          envFrom:
            - secretRef: {name: {{ .Release.Name | quote }}}
