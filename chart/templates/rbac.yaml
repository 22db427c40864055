{{- $config := .Values.config }}
{{- $election := $config.leaderElection | default dict }}
{{- $schedulers := list }}
{{- range ($config.scheduler).profiles }}{{ $schedulers = append $schedulers .name }}{{ end }}
{{- $keep := "[get, list, watch, create, patch, delete]" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Values.clusterRole.name | quote }}
  labels: {{- include "coppice.labels" (list . .Values.clusterRole.labels) | nindent 4 }}
rules:
  # What users write. A set is patched only to release Grove's finalizer, or to store an omitted spec.replicas.
  - apiGroups: [grove.io]
    resources: [podcliquesets]
    verbs: [get, list, watch, patch]
  - apiGroups: [grove.io]
    resources: [clustertopologybindings]
    verbs: [get, list, watch]

  # What a set turns into.
  - apiGroups: [grove.io]
    resources: [podcliques, podcliquescalinggroups]
    verbs: {{ $keep }}
  - apiGroups: [scheduler.grove.io]
    resources: [podgangs]
    verbs: {{ $keep }}
  - apiGroups: [""]
    resources: [pods, services, serviceaccounts, secrets, persistentvolumeclaims]
    verbs: {{ $keep }}
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: {{ $keep }}
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: {{ $keep }}
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: {{ $keep }}
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: {{ $keep }}
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: {{ $keep }}

  - apiGroups: [grove.io]
    resources:
      - podcliquesets/status
      - podcliques/status
      - podcliquescalinggroups/status
      - clustertopologybindings/status
    verbs: [patch]
  - apiGroups: [scheduler.grove.io]
    resources: [podgangs/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]

  # Some clusters ask this of whoever sets blockOwnerDeletion.
  - apiGroups: [grove.io]
    resources:
      - podcliquesets/finalizers
      - podcliques/finalizers
      - podcliquescalinggroups/finalizers
      - clustertopologybindings/finalizers
    verbs: [update]
  - apiGroups: [scheduler.grove.io]
    resources: [podgangs/finalizers]
    verbs: [update]

  # Roles inherited from Grove grant this, and only who holds a right may edit a Role that has it.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [get, list, watch]

  - apiGroups: [resource.k8s.io]
    resources: [resourceclaimtemplates]
    verbs: [get, list, watch]

  # What the startup order's init container must ask for.
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list, watch]
  {{- if include "coppice.gangScheduling" . }}

  # The gang scheduler. It also uses rights from above: it follows all pods, claims and disruption budgets,
  # and deletes the pods that it preempts, with an event, in any namespace.
  - apiGroups: [""]
    resources: [nodes, namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceslices]
    verbs: [list, watch]
  # To nominate pods, show them to node autoscalers, and mark victims.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  {{- end }}

  # Whether a set's author may read a claim template in another namespace.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  # Whether a set had to pass that check.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [podcliqueset-validating-webhook]
    verbs: [list, watch]

  # What a stopped Grove leaves behind: its CRD and conversion webhook, its admission webhooks, its PodGangMaps.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [podcliquesets.grove.io]
    verbs: [get, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [podclique-validating-webhook, podcliquescalinggroup-validating-webhook]
    verbs: [get, delete]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [authorizer-webhook]
    verbs: [get]
  - apiGroups: [grove.io]
    resources: [podgangmaps]
    verbs: [list, delete]

  # Whether Grove is still running.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [grove-operator-leader-election]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [grove-operator]
    verbs: [list, watch]
  # Whether an object of those names could be an operator's, or only a tenant's.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings]
    verbs: [list, watch]
  {{- if not (include "coppice.manualCertificates" .) }}

  # Automatic certificates.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [podcliqueset-defaulting-webhook]
    verbs: [get, list, watch, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames:
      - podcliqueset-validating-webhook
      - clustertopology-validating-webhook
      - authorizer-webhook
    verbs: [get, list, watch, patch]
  {{- end }}
  {{- if has "kai-scheduler" $schedulers }}

  - apiGroups: [scheduling.run.ai]
    resources: [podgroups]
    verbs: {{ $keep }}
  - apiGroups: [kai.scheduler]
    resources: [topologies]
    verbs: {{ $keep }}
  # Whether KAI would evict a gang that is below its minimum.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [podgroups.scheduling.run.ai]
    verbs: [list, watch]
  - apiGroups: [kai.scheduler]
    resources: [schedulingshards]
    verbs: [list, watch]
  # Whether a running gang's priority would fall.
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  {{- end }}
  {{- if has "volcano" $schedulers }}

  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: {{ $keep }}
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues]
    verbs: [get, list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [podgroups.scheduling.volcano.sh]
    verbs: [get]
  {{- end }}
  {{- if has "kueue" $schedulers }}

  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: {{ $keep }}
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads/status]
    verbs: [patch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [resourceflavors, workloadpriorityclasses]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  {{- end }}

  # Without MNNVL, only to clear away those left from when it was on.
  - apiGroups: [resource.nvidia.com]
    resources: [computedomains]
    verbs: {{ ($config.network).autoMNNVLEnabled | default false | ternary $keep "[get, list, watch, patch, delete]" }}
  {{- if eq (include "coppice.crdKeeper" .) "installer" }}

  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - podcliquesets.grove.io
      - podcliques.grove.io
      - podcliquescalinggroups.grove.io
      - clustertopologybindings.grove.io
      - podgangs.scheduler.grove.io
    verbs: [get, create, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Values.clusterRoleBinding.name | quote }}
  labels: {{- include "coppice.labels" (list . .Values.clusterRoleBinding.labels) | nindent 4 }}
  {{- with and $election.enabled $election.resourceNamespace }}
  annotations:
    coppice.dev/lease-namespace: {{ . | quote }}
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Values.clusterRole.name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ .Values.serviceAccount.name | quote }}
    namespace: {{ .Release.Namespace | quote }}
{{- if $election.enabled }}
{{- $leaseNamespace := $election.resourceNamespace | default .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Values.leaseRole.name | quote }}
  namespace: {{ $leaseNamespace | quote }}
  labels: {{- include "coppice.labels" (list . .Values.leaseRole.labels) | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $election.resourceName | default "grove-operator-leader-election" | quote }}]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Values.leaseRoleBinding.name | quote }}
  namespace: {{ $leaseNamespace | quote }}
  labels: {{- include "coppice.labels" (list . .Values.leaseRoleBinding.labels) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ .Values.leaseRole.name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ .Values.serviceAccount.name | quote }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
