{{- with .Values.priorityClass }}
{{- if .enabled -}}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ .name | quote }}
  labels: {{- include "coppice.labels" (list $ .labels) | nindent 4 }}
value: {{ int64 .value }}
description: Keeps the Coppice operator running when nodes are full.
{{- end }}
{{- end }}
