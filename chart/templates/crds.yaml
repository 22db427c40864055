{{- if eq (include "coppice.crdKeeper" .) "helm" }}
{{- /* Deleting a CRD deletes every workload, so neither Helm nor Argo CD may. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- range .Files.Get "files/crds.generated.json" | fromJsonArray }}
{{- $_ := set .metadata "annotations" (merge (dict) $keep (.metadata.annotations | default dict)) }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
