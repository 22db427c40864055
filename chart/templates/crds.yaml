{{- if eq (include "coppice.crdKeeper" .) "helm" }}
{{- range .Files.Get "files/crds.generated.json" | fromJsonArray }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
