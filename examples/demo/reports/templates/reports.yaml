apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  database: {{ required "database is needed" .Values.database | quote }}
  password: {{ randAlphaNum 24 | quote }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-migrate
  annotations:
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: migrate, image: "example.com/migrate:1"}
