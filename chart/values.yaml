# A values file written for Grove's chart works here. docs/install.md lists what differs.

# 2 if empty, or 1 without leader election. Every replica answers the webhooks; the leader reconciles.
replicaCount:

# Lets a drain take one replica at a time. It is left out with one replica, and on a cluster of one node.
podDisruptionBudget:
  enabled: true

# Gives the Lease the API server's priority level for leader election, so that a burst can't cost it.
flowSchema:
  enabled: true

# One image serves the operator, the CRD installer and the pods' grove-initc container.
image:
  repository: coppice
  # The chart's appVersion if empty. To pin a digest, write "<version>@sha256:..." or "sha256:...".
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

crds:
  # Installs and upgrades the CRDs. They are never deleted.
  enabled: true
crdInstaller:
  # Has an init container do that in place of Helm, as it does anyway if the CRDs were Grove's.
  upgradeCRDs: false
  # Another name for upgradeCRDs.
  enabled: false

deployment:
  name: grove-operator
  labels: {}
  env: []

# The gang scheduler follows every pod and node. Request 512Mi from about 1,000 nodes.
# The heap may grow to the memory limit.
resources:
  requests:
    cpu: 50m
    memory: 256Mi
  limits:
    memory: 1Gi

# The image runs as 65532, or as any user that you or OpenShift choose.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

nodeSelector: {}
tolerations: []
affinity: {}
# In place of the chart's own, which put the replicas on different nodes wherever there are two.
topologySpreadConstraints: []
podAnnotations: {}

priorityClass:
  enabled: false
  name: grove-operator-priority
  value: 1000000000
  labels: {}

# The OperatorConfiguration; see docs/configuration.md. A change rolls the operator's pods.
config:
  runtimeClientConnection:
    # No limit: the operator keeps at most 64 writes in flight, and the API server shares out the rest.
    qps: -1
    burst: 150
  leaderElection:
    enabled: true
  server:
    webhooks:
      port: 9443
      certProvisionMode: auto
      secretName: grove-webhook-server-cert
    healthProbes:
      # Whether the pod has probes.
      enable: true
      port: 9444
    metrics:
      port: 9445
  debugging:
    enableProfiling: false
  logLevel: info
  logFormat: json
  authorizer:
    enabled: false
    exemptServiceAccountUserNames:
      - system:kube-controller-manager
      - system:serviceaccount:kube-system:generic-garbage-collector
      - system:serviceaccount:kube-system:horizontal-pod-autoscaler
      - system:serviceaccount:kai-scheduler:pod-grouper
      - system:serviceaccount:kai-scheduler:binder
  topologyAwareScheduling:
    enabled: true
  network:
    autoMNNVLEnabled: false
    clusterDomain: cluster.local
  scheduler:
    defaultProfileName: default-scheduler
    profiles:
      # Coppice places its gangs all or nothing, unless you add "config: {gangScheduling: false}".
      - name: default-scheduler
      - name: kai-scheduler

service:
  name: grove-operator
  type: ClusterIP
  annotations: {}
  labels: {}

serviceAccount:
  name: grove-operator
  labels: {}
clusterRole:
  name: grove-operator
  labels: {}
clusterRoleBinding:
  name: grove-operator
  labels: {}
leaseRole:
  name: grove-operator-leader-election
  labels: {}
leaseRoleBinding:
  name: grove-operator-leader-election
  labels: {}
configMap:
  labels: {}

# Adds Coppice's kinds to the ClusterRoles view, edit and admin, and offers coppice-topology-reader.
userRoles:
  enabled: true

# caBundle (base64) and annotations, such as a CA injector's, are for manual certificates only.
webhooks:
  caBundle: ""
  podCliqueSetDefaultingWebhook:
    annotations: {}
    labels: {}
  podCliqueSetValidationWebhook:
    annotations: {}
    labels: {}
  clusterTopologyValidationWebhook:
    annotations: {}
    labels: {}
  authorizerWebhook:
    annotations: {}
    labels: {}

metrics:
  # These two need the Prometheus Operator.
  serviceMonitor:
    enabled: false
    name: grove-operator
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"
