// Generated from Kubernetes v1.34.3 by `npm run generate`. Do not edit.
import { embeddedMetadata, intOrString, opaqueObject, quantity, type Schema, timestamp } from "./schema.ts";

const NodeSelectorRequirement: Schema = { type: "object", required: ["key","operator"], properties: {
  key: { type: "string" },
  operator: { type: "string" },
  values: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
} };

const NodeSelectorTerm: Schema = { type: "object", "x-kubernetes-map-type": "atomic", properties: {
  matchExpressions: { type: "array", "x-kubernetes-list-type": "atomic", items: NodeSelectorRequirement },
  matchFields: { type: "array", "x-kubernetes-list-type": "atomic", items: NodeSelectorRequirement },
} };

const PreferredSchedulingTerm: Schema = { type: "object", required: ["weight","preference"], properties: {
  preference: NodeSelectorTerm,
  weight: { type: "integer", format: "int32" },
} };

const NodeSelector: Schema = { type: "object", required: ["nodeSelectorTerms"], "x-kubernetes-map-type": "atomic", properties: {
  nodeSelectorTerms: { type: "array", "x-kubernetes-list-type": "atomic", items: NodeSelectorTerm },
} };

const NodeAffinity: Schema = { type: "object", properties: {
  preferredDuringSchedulingIgnoredDuringExecution: { type: "array", "x-kubernetes-list-type": "atomic", items: PreferredSchedulingTerm },
  requiredDuringSchedulingIgnoredDuringExecution: NodeSelector,
} };

const LabelSelectorRequirement: Schema = { type: "object", required: ["key","operator"], properties: {
  key: { type: "string" },
  operator: { type: "string" },
  values: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
} };

const LabelSelector: Schema = { type: "object", "x-kubernetes-map-type": "atomic", properties: {
  matchExpressions: { type: "array", "x-kubernetes-list-type": "atomic", items: LabelSelectorRequirement },
  matchLabels: { type: "object", additionalProperties: { type: "string" } },
} };

const PodAffinityTerm: Schema = { type: "object", required: ["topologyKey"], properties: {
  labelSelector: LabelSelector,
  matchLabelKeys: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  mismatchLabelKeys: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  namespaceSelector: LabelSelector,
  namespaces: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  topologyKey: { type: "string" },
} };

const WeightedPodAffinityTerm: Schema = { type: "object", required: ["weight","podAffinityTerm"], properties: {
  podAffinityTerm: PodAffinityTerm,
  weight: { type: "integer", format: "int32" },
} };

const PodAffinity: Schema = { type: "object", properties: {
  preferredDuringSchedulingIgnoredDuringExecution: { type: "array", "x-kubernetes-list-type": "atomic", items: WeightedPodAffinityTerm },
  requiredDuringSchedulingIgnoredDuringExecution: { type: "array", "x-kubernetes-list-type": "atomic", items: PodAffinityTerm },
} };

const PodAntiAffinity: Schema = { type: "object", properties: {
  preferredDuringSchedulingIgnoredDuringExecution: { type: "array", "x-kubernetes-list-type": "atomic", items: WeightedPodAffinityTerm },
  requiredDuringSchedulingIgnoredDuringExecution: { type: "array", "x-kubernetes-list-type": "atomic", items: PodAffinityTerm },
} };

const Affinity: Schema = { type: "object", properties: {
  nodeAffinity: NodeAffinity,
  podAffinity: PodAffinity,
  podAntiAffinity: PodAntiAffinity,
} };

const ConfigMapKeySelector: Schema = { type: "object", required: ["key"], "x-kubernetes-map-type": "atomic", properties: {
  key: { type: "string" },
  name: { type: "string", default: "" },
  optional: { type: "boolean" },
} };

const ObjectFieldSelector: Schema = { type: "object", required: ["fieldPath"], "x-kubernetes-map-type": "atomic", properties: {
  apiVersion: { type: "string" },
  fieldPath: { type: "string" },
} };

const FileKeySelector: Schema = { type: "object", required: ["volumeName","path","key"], "x-kubernetes-map-type": "atomic", properties: {
  key: { type: "string" },
  optional: { type: "boolean", default: false },
  path: { type: "string" },
  volumeName: { type: "string" },
} };

const ResourceFieldSelector: Schema = { type: "object", required: ["resource"], "x-kubernetes-map-type": "atomic", properties: {
  containerName: { type: "string" },
  divisor: quantity,
  resource: { type: "string" },
} };

const SecretKeySelector: Schema = { type: "object", required: ["key"], "x-kubernetes-map-type": "atomic", properties: {
  key: { type: "string" },
  name: { type: "string", default: "" },
  optional: { type: "boolean" },
} };

const EnvVarSource: Schema = { type: "object", properties: {
  configMapKeyRef: ConfigMapKeySelector,
  fieldRef: ObjectFieldSelector,
  fileKeyRef: FileKeySelector,
  resourceFieldRef: ResourceFieldSelector,
  secretKeyRef: SecretKeySelector,
} };

const EnvVar: Schema = { type: "object", required: ["name"], properties: {
  name: { type: "string" },
  value: { type: "string" },
  valueFrom: EnvVarSource,
} };

const ConfigMapEnvSource: Schema = { type: "object", properties: {
  name: { type: "string", default: "" },
  optional: { type: "boolean" },
} };

const SecretEnvSource: Schema = { type: "object", properties: {
  name: { type: "string", default: "" },
  optional: { type: "boolean" },
} };

const EnvFromSource: Schema = { type: "object", properties: {
  configMapRef: ConfigMapEnvSource,
  prefix: { type: "string" },
  secretRef: SecretEnvSource,
} };

const ExecAction: Schema = { type: "object", properties: {
  command: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
} };

const HTTPHeader: Schema = { type: "object", required: ["name","value"], properties: {
  name: { type: "string" },
  value: { type: "string" },
} };

const HTTPGetAction: Schema = { type: "object", required: ["port"], properties: {
  host: { type: "string" },
  httpHeaders: { type: "array", "x-kubernetes-list-type": "atomic", items: HTTPHeader },
  path: { type: "string" },
  port: intOrString,
  scheme: { type: "string" },
} };

const SleepAction: Schema = { type: "object", required: ["seconds"], properties: {
  seconds: { type: "integer", format: "int64" },
} };

const TCPSocketAction: Schema = { type: "object", required: ["port"], properties: {
  host: { type: "string" },
  port: intOrString,
} };

const LifecycleHandler: Schema = { type: "object", properties: {
  exec: ExecAction,
  httpGet: HTTPGetAction,
  sleep: SleepAction,
  tcpSocket: TCPSocketAction,
} };

const Lifecycle: Schema = { type: "object", properties: {
  postStart: LifecycleHandler,
  preStop: LifecycleHandler,
  stopSignal: { type: "string" },
} };

const GRPCAction: Schema = { type: "object", required: ["port"], properties: {
  port: { type: "integer", format: "int32" },
  service: { type: "string", default: "" },
} };

const Probe: Schema = { type: "object", properties: {
  exec: ExecAction,
  failureThreshold: { type: "integer", format: "int32" },
  grpc: GRPCAction,
  httpGet: HTTPGetAction,
  initialDelaySeconds: { type: "integer", format: "int32" },
  periodSeconds: { type: "integer", format: "int32" },
  successThreshold: { type: "integer", format: "int32" },
  tcpSocket: TCPSocketAction,
  terminationGracePeriodSeconds: { type: "integer", format: "int64" },
  timeoutSeconds: { type: "integer", format: "int32" },
} };

const ContainerPort: Schema = { type: "object", required: ["containerPort"], properties: {
  containerPort: { type: "integer", format: "int32" },
  hostIP: { type: "string" },
  hostPort: { type: "integer", format: "int32" },
  name: { type: "string" },
  protocol: { type: "string", default: "TCP" },
} };

const ContainerResizePolicy: Schema = { type: "object", required: ["resourceName","restartPolicy"], properties: {
  resourceName: { type: "string" },
  restartPolicy: { type: "string" },
} };

const ContainerClaim: Schema = { type: "object", required: ["name"], properties: {
  name: { type: "string" },
  request: { type: "string" },
} };

const ResourceRequirements: Schema = { type: "object", properties: {
  claims: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], items: ContainerClaim },
  limits: { type: "object", additionalProperties: quantity },
  requests: { type: "object", additionalProperties: quantity },
} };

const ContainerRestartRuleOnExitCodes: Schema = { type: "object", required: ["operator"], properties: {
  operator: { type: "string" },
  values: { type: "array", "x-kubernetes-list-type": "set", items: { type: "integer", format: "int32" } },
} };

const ContainerRestartRule: Schema = { type: "object", required: ["action"], properties: {
  action: { type: "string" },
  exitCodes: ContainerRestartRuleOnExitCodes,
} };

const AppArmorProfile: Schema = { type: "object", required: ["type"], properties: {
  localhostProfile: { type: "string" },
  type: { type: "string" },
} };

const Capabilities: Schema = { type: "object", properties: {
  add: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  drop: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
} };

const SELinuxOptions: Schema = { type: "object", properties: {
  level: { type: "string" },
  role: { type: "string" },
  type: { type: "string" },
  user: { type: "string" },
} };

const SeccompProfile: Schema = { type: "object", required: ["type"], properties: {
  localhostProfile: { type: "string" },
  type: { type: "string" },
} };

const WindowsSecurityContextOptions: Schema = { type: "object", properties: {
  gmsaCredentialSpec: { type: "string" },
  gmsaCredentialSpecName: { type: "string" },
  hostProcess: { type: "boolean" },
  runAsUserName: { type: "string" },
} };

const SecurityContext: Schema = { type: "object", properties: {
  allowPrivilegeEscalation: { type: "boolean" },
  appArmorProfile: AppArmorProfile,
  capabilities: Capabilities,
  privileged: { type: "boolean" },
  procMount: { type: "string" },
  readOnlyRootFilesystem: { type: "boolean" },
  runAsGroup: { type: "integer", format: "int64" },
  runAsNonRoot: { type: "boolean" },
  runAsUser: { type: "integer", format: "int64" },
  seLinuxOptions: SELinuxOptions,
  seccompProfile: SeccompProfile,
  windowsOptions: WindowsSecurityContextOptions,
} };

const VolumeDevice: Schema = { type: "object", required: ["name","devicePath"], properties: {
  devicePath: { type: "string" },
  name: { type: "string" },
} };

const VolumeMount: Schema = { type: "object", required: ["name","mountPath"], properties: {
  mountPath: { type: "string" },
  mountPropagation: { type: "string" },
  name: { type: "string" },
  readOnly: { type: "boolean" },
  recursiveReadOnly: { type: "string" },
  subPath: { type: "string" },
  subPathExpr: { type: "string" },
} };

const Container: Schema = { type: "object", required: ["name"], properties: {
  args: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  command: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  env: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], items: EnvVar },
  envFrom: { type: "array", "x-kubernetes-list-type": "atomic", items: EnvFromSource },
  image: { type: "string" },
  imagePullPolicy: { type: "string" },
  lifecycle: Lifecycle,
  livenessProbe: Probe,
  name: { type: "string" },
  ports: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["containerPort","protocol"], items: ContainerPort },
  readinessProbe: Probe,
  resizePolicy: { type: "array", "x-kubernetes-list-type": "atomic", items: ContainerResizePolicy },
  resources: ResourceRequirements,
  restartPolicy: { type: "string" },
  restartPolicyRules: { type: "array", "x-kubernetes-list-type": "atomic", items: ContainerRestartRule },
  securityContext: SecurityContext,
  startupProbe: Probe,
  stdin: { type: "boolean" },
  stdinOnce: { type: "boolean" },
  terminationMessagePath: { type: "string" },
  terminationMessagePolicy: { type: "string" },
  tty: { type: "boolean" },
  volumeDevices: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["devicePath"], items: VolumeDevice },
  volumeMounts: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["mountPath"], items: VolumeMount },
  workingDir: { type: "string" },
} };

const PodDNSConfigOption: Schema = { type: "object", properties: {
  name: { type: "string" },
  value: { type: "string" },
} };

const PodDNSConfig: Schema = { type: "object", properties: {
  nameservers: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  options: { type: "array", "x-kubernetes-list-type": "atomic", items: PodDNSConfigOption },
  searches: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
} };

const EphemeralContainer: Schema = { type: "object", required: ["name"], properties: {
  args: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  command: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  env: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], items: EnvVar },
  envFrom: { type: "array", "x-kubernetes-list-type": "atomic", items: EnvFromSource },
  image: { type: "string" },
  imagePullPolicy: { type: "string" },
  lifecycle: Lifecycle,
  livenessProbe: Probe,
  name: { type: "string" },
  ports: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["containerPort","protocol"], items: ContainerPort },
  readinessProbe: Probe,
  resizePolicy: { type: "array", "x-kubernetes-list-type": "atomic", items: ContainerResizePolicy },
  resources: ResourceRequirements,
  restartPolicy: { type: "string" },
  restartPolicyRules: { type: "array", "x-kubernetes-list-type": "atomic", items: ContainerRestartRule },
  securityContext: SecurityContext,
  startupProbe: Probe,
  stdin: { type: "boolean" },
  stdinOnce: { type: "boolean" },
  targetContainerName: { type: "string" },
  terminationMessagePath: { type: "string" },
  terminationMessagePolicy: { type: "string" },
  tty: { type: "boolean" },
  volumeDevices: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["devicePath"], items: VolumeDevice },
  volumeMounts: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["mountPath"], items: VolumeMount },
  workingDir: { type: "string" },
} };

const HostAlias: Schema = { type: "object", required: ["ip"], properties: {
  hostnames: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  ip: { type: "string" },
} };

const LocalObjectReference: Schema = { type: "object", "x-kubernetes-map-type": "atomic", properties: {
  name: { type: "string", default: "" },
} };

const PodOS: Schema = { type: "object", required: ["name"], properties: {
  name: { type: "string" },
} };

const PodReadinessGate: Schema = { type: "object", required: ["conditionType"], properties: {
  conditionType: { type: "string" },
} };

const PodResourceClaim: Schema = { type: "object", required: ["name"], properties: {
  name: { type: "string" },
  resourceClaimName: { type: "string" },
  resourceClaimTemplateName: { type: "string" },
} };

const PodSchedulingGate: Schema = { type: "object", required: ["name"], properties: {
  name: { type: "string" },
} };

const Sysctl: Schema = { type: "object", required: ["name","value"], properties: {
  name: { type: "string" },
  value: { type: "string" },
} };

const PodSecurityContext: Schema = { type: "object", properties: {
  appArmorProfile: AppArmorProfile,
  fsGroup: { type: "integer", format: "int64" },
  fsGroupChangePolicy: { type: "string" },
  runAsGroup: { type: "integer", format: "int64" },
  runAsNonRoot: { type: "boolean" },
  runAsUser: { type: "integer", format: "int64" },
  seLinuxChangePolicy: { type: "string" },
  seLinuxOptions: SELinuxOptions,
  seccompProfile: SeccompProfile,
  supplementalGroups: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "integer", format: "int64" } },
  supplementalGroupsPolicy: { type: "string" },
  sysctls: { type: "array", "x-kubernetes-list-type": "atomic", items: Sysctl },
  windowsOptions: WindowsSecurityContextOptions,
} };

const Toleration: Schema = { type: "object", properties: {
  effect: { type: "string" },
  key: { type: "string" },
  operator: { type: "string" },
  tolerationSeconds: { type: "integer", format: "int64" },
  value: { type: "string" },
} };

const TopologySpreadConstraint: Schema = { type: "object", required: ["maxSkew","topologyKey","whenUnsatisfiable"], properties: {
  labelSelector: LabelSelector,
  matchLabelKeys: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  maxSkew: { type: "integer", format: "int32" },
  minDomains: { type: "integer", format: "int32" },
  nodeAffinityPolicy: { type: "string" },
  nodeTaintsPolicy: { type: "string" },
  topologyKey: { type: "string" },
  whenUnsatisfiable: { type: "string" },
} };

const AWSElasticBlockStoreVolumeSource: Schema = { type: "object", required: ["volumeID"], properties: {
  fsType: { type: "string" },
  partition: { type: "integer", format: "int32" },
  readOnly: { type: "boolean" },
  volumeID: { type: "string" },
} };

const AzureDiskVolumeSource: Schema = { type: "object", required: ["diskName","diskURI"], properties: {
  cachingMode: { type: "string", default: "ReadWrite" },
  diskName: { type: "string" },
  diskURI: { type: "string" },
  fsType: { type: "string", default: "ext4" },
  kind: { type: "string", default: "Shared" },
  readOnly: { type: "boolean", default: false },
} };

const AzureFileVolumeSource: Schema = { type: "object", required: ["secretName","shareName"], properties: {
  readOnly: { type: "boolean" },
  secretName: { type: "string" },
  shareName: { type: "string" },
} };

const CephFSVolumeSource: Schema = { type: "object", required: ["monitors"], properties: {
  monitors: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  path: { type: "string" },
  readOnly: { type: "boolean" },
  secretFile: { type: "string" },
  secretRef: LocalObjectReference,
  user: { type: "string" },
} };

const CinderVolumeSource: Schema = { type: "object", required: ["volumeID"], properties: {
  fsType: { type: "string" },
  readOnly: { type: "boolean" },
  secretRef: LocalObjectReference,
  volumeID: { type: "string" },
} };

const KeyToPath: Schema = { type: "object", required: ["key","path"], properties: {
  key: { type: "string" },
  mode: { type: "integer", format: "int32" },
  path: { type: "string" },
} };

const ConfigMapVolumeSource: Schema = { type: "object", properties: {
  defaultMode: { type: "integer", format: "int32" },
  items: { type: "array", "x-kubernetes-list-type": "atomic", items: KeyToPath },
  name: { type: "string", default: "" },
  optional: { type: "boolean" },
} };

const CSIVolumeSource: Schema = { type: "object", required: ["driver"], properties: {
  driver: { type: "string" },
  fsType: { type: "string" },
  nodePublishSecretRef: LocalObjectReference,
  readOnly: { type: "boolean" },
  volumeAttributes: { type: "object", additionalProperties: { type: "string" } },
} };

const DownwardAPIVolumeFile: Schema = { type: "object", required: ["path"], properties: {
  fieldRef: ObjectFieldSelector,
  mode: { type: "integer", format: "int32" },
  path: { type: "string" },
  resourceFieldRef: ResourceFieldSelector,
} };

const DownwardAPIVolumeSource: Schema = { type: "object", properties: {
  defaultMode: { type: "integer", format: "int32" },
  items: { type: "array", "x-kubernetes-list-type": "atomic", items: DownwardAPIVolumeFile },
} };

const EmptyDirVolumeSource: Schema = { type: "object", properties: {
  medium: { type: "string" },
  sizeLimit: quantity,
} };

const TypedLocalObjectReference: Schema = { type: "object", required: ["kind","name"], "x-kubernetes-map-type": "atomic", properties: {
  apiGroup: { type: "string" },
  kind: { type: "string" },
  name: { type: "string" },
} };

const TypedObjectReference: Schema = { type: "object", required: ["kind","name"], properties: {
  apiGroup: { type: "string" },
  kind: { type: "string" },
  name: { type: "string" },
  namespace: { type: "string" },
} };

const VolumeResourceRequirements: Schema = { type: "object", properties: {
  limits: { type: "object", additionalProperties: quantity },
  requests: { type: "object", additionalProperties: quantity },
} };

export const PersistentVolumeClaimSpec: Schema = { type: "object", properties: {
  accessModes: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  dataSource: TypedLocalObjectReference,
  dataSourceRef: TypedObjectReference,
  resources: VolumeResourceRequirements,
  selector: LabelSelector,
  storageClassName: { type: "string" },
  volumeAttributesClassName: { type: "string" },
  volumeMode: { type: "string" },
  volumeName: { type: "string" },
} };

const PersistentVolumeClaimTemplate: Schema = { type: "object", required: ["spec"], properties: {
  metadata: embeddedMetadata,
  spec: PersistentVolumeClaimSpec,
} };

const EphemeralVolumeSource: Schema = { type: "object", properties: {
  volumeClaimTemplate: PersistentVolumeClaimTemplate,
} };

const FCVolumeSource: Schema = { type: "object", properties: {
  fsType: { type: "string" },
  lun: { type: "integer", format: "int32" },
  readOnly: { type: "boolean" },
  targetWWNs: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  wwids: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
} };

const FlexVolumeSource: Schema = { type: "object", required: ["driver"], properties: {
  driver: { type: "string" },
  fsType: { type: "string" },
  options: { type: "object", additionalProperties: { type: "string" } },
  readOnly: { type: "boolean" },
  secretRef: LocalObjectReference,
} };

const FlockerVolumeSource: Schema = { type: "object", properties: {
  datasetName: { type: "string" },
  datasetUUID: { type: "string" },
} };

const GCEPersistentDiskVolumeSource: Schema = { type: "object", required: ["pdName"], properties: {
  fsType: { type: "string" },
  partition: { type: "integer", format: "int32" },
  pdName: { type: "string" },
  readOnly: { type: "boolean" },
} };

const GitRepoVolumeSource: Schema = { type: "object", required: ["repository"], properties: {
  directory: { type: "string" },
  repository: { type: "string" },
  revision: { type: "string" },
} };

const GlusterfsVolumeSource: Schema = { type: "object", required: ["endpoints","path"], properties: {
  endpoints: { type: "string" },
  path: { type: "string" },
  readOnly: { type: "boolean" },
} };

const HostPathVolumeSource: Schema = { type: "object", required: ["path"], properties: {
  path: { type: "string" },
  type: { type: "string" },
} };

const ImageVolumeSource: Schema = { type: "object", properties: {
  pullPolicy: { type: "string" },
  reference: { type: "string" },
} };

const ISCSIVolumeSource: Schema = { type: "object", required: ["targetPortal","iqn","lun"], properties: {
  chapAuthDiscovery: { type: "boolean" },
  chapAuthSession: { type: "boolean" },
  fsType: { type: "string" },
  initiatorName: { type: "string" },
  iqn: { type: "string" },
  iscsiInterface: { type: "string", default: "default" },
  lun: { type: "integer", format: "int32" },
  portals: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  readOnly: { type: "boolean" },
  secretRef: LocalObjectReference,
  targetPortal: { type: "string" },
} };

const NFSVolumeSource: Schema = { type: "object", required: ["server","path"], properties: {
  path: { type: "string" },
  readOnly: { type: "boolean" },
  server: { type: "string" },
} };

const PersistentVolumeClaimVolumeSource: Schema = { type: "object", required: ["claimName"], properties: {
  claimName: { type: "string" },
  readOnly: { type: "boolean" },
} };

const PhotonPersistentDiskVolumeSource: Schema = { type: "object", required: ["pdID"], properties: {
  fsType: { type: "string" },
  pdID: { type: "string" },
} };

const PortworxVolumeSource: Schema = { type: "object", required: ["volumeID"], properties: {
  fsType: { type: "string" },
  readOnly: { type: "boolean" },
  volumeID: { type: "string" },
} };

const ClusterTrustBundleProjection: Schema = { type: "object", required: ["path"], properties: {
  labelSelector: LabelSelector,
  name: { type: "string" },
  optional: { type: "boolean" },
  path: { type: "string" },
  signerName: { type: "string" },
} };

const ConfigMapProjection: Schema = { type: "object", properties: {
  items: { type: "array", "x-kubernetes-list-type": "atomic", items: KeyToPath },
  name: { type: "string", default: "" },
  optional: { type: "boolean" },
} };

const DownwardAPIProjection: Schema = { type: "object", properties: {
  items: { type: "array", "x-kubernetes-list-type": "atomic", items: DownwardAPIVolumeFile },
} };

const PodCertificateProjection: Schema = { type: "object", required: ["signerName","keyType"], properties: {
  userAnnotations: { type: "object", additionalProperties: { type: "string" } },
  certificateChainPath: { type: "string" },
  credentialBundlePath: { type: "string" },
  keyPath: { type: "string" },
  keyType: { type: "string" },
  maxExpirationSeconds: { type: "integer", format: "int32" },
  signerName: { type: "string" },
} };

const SecretProjection: Schema = { type: "object", properties: {
  items: { type: "array", "x-kubernetes-list-type": "atomic", items: KeyToPath },
  name: { type: "string", default: "" },
  optional: { type: "boolean" },
} };

const ServiceAccountTokenProjection: Schema = { type: "object", required: ["path"], properties: {
  audience: { type: "string" },
  expirationSeconds: { type: "integer", format: "int64" },
  path: { type: "string" },
} };

const VolumeProjection: Schema = { type: "object", properties: {
  clusterTrustBundle: ClusterTrustBundleProjection,
  configMap: ConfigMapProjection,
  downwardAPI: DownwardAPIProjection,
  podCertificate: PodCertificateProjection,
  secret: SecretProjection,
  serviceAccountToken: ServiceAccountTokenProjection,
} };

const ProjectedVolumeSource: Schema = { type: "object", properties: {
  defaultMode: { type: "integer", format: "int32" },
  sources: { type: "array", "x-kubernetes-list-type": "atomic", items: VolumeProjection },
} };

const QuobyteVolumeSource: Schema = { type: "object", required: ["registry","volume"], properties: {
  group: { type: "string" },
  readOnly: { type: "boolean" },
  registry: { type: "string" },
  tenant: { type: "string" },
  user: { type: "string" },
  volume: { type: "string" },
} };

const RBDVolumeSource: Schema = { type: "object", required: ["monitors","image"], properties: {
  fsType: { type: "string" },
  image: { type: "string" },
  keyring: { type: "string", default: "/etc/ceph/keyring" },
  monitors: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
  pool: { type: "string", default: "rbd" },
  readOnly: { type: "boolean" },
  secretRef: LocalObjectReference,
  user: { type: "string", default: "admin" },
} };

const ScaleIOVolumeSource: Schema = { type: "object", required: ["gateway","system","secretRef"], properties: {
  fsType: { type: "string", default: "xfs" },
  gateway: { type: "string" },
  protectionDomain: { type: "string" },
  readOnly: { type: "boolean" },
  secretRef: LocalObjectReference,
  sslEnabled: { type: "boolean" },
  storageMode: { type: "string", default: "ThinProvisioned" },
  storagePool: { type: "string" },
  system: { type: "string" },
  volumeName: { type: "string" },
} };

const SecretVolumeSource: Schema = { type: "object", properties: {
  defaultMode: { type: "integer", format: "int32" },
  items: { type: "array", "x-kubernetes-list-type": "atomic", items: KeyToPath },
  optional: { type: "boolean" },
  secretName: { type: "string" },
} };

const StorageOSVolumeSource: Schema = { type: "object", properties: {
  fsType: { type: "string" },
  readOnly: { type: "boolean" },
  secretRef: LocalObjectReference,
  volumeName: { type: "string" },
  volumeNamespace: { type: "string" },
} };

const VsphereVirtualDiskVolumeSource: Schema = { type: "object", required: ["volumePath"], properties: {
  fsType: { type: "string" },
  storagePolicyID: { type: "string" },
  storagePolicyName: { type: "string" },
  volumePath: { type: "string" },
} };

const Volume: Schema = { type: "object", required: ["name"], properties: {
  awsElasticBlockStore: AWSElasticBlockStoreVolumeSource,
  azureDisk: AzureDiskVolumeSource,
  azureFile: AzureFileVolumeSource,
  cephfs: CephFSVolumeSource,
  cinder: CinderVolumeSource,
  configMap: ConfigMapVolumeSource,
  csi: CSIVolumeSource,
  downwardAPI: DownwardAPIVolumeSource,
  emptyDir: EmptyDirVolumeSource,
  ephemeral: EphemeralVolumeSource,
  fc: FCVolumeSource,
  flexVolume: FlexVolumeSource,
  flocker: FlockerVolumeSource,
  gcePersistentDisk: GCEPersistentDiskVolumeSource,
  gitRepo: GitRepoVolumeSource,
  glusterfs: GlusterfsVolumeSource,
  hostPath: HostPathVolumeSource,
  image: ImageVolumeSource,
  iscsi: ISCSIVolumeSource,
  name: { type: "string" },
  nfs: NFSVolumeSource,
  persistentVolumeClaim: PersistentVolumeClaimVolumeSource,
  photonPersistentDisk: PhotonPersistentDiskVolumeSource,
  portworxVolume: PortworxVolumeSource,
  projected: ProjectedVolumeSource,
  quobyte: QuobyteVolumeSource,
  rbd: RBDVolumeSource,
  scaleIO: ScaleIOVolumeSource,
  secret: SecretVolumeSource,
  storageos: StorageOSVolumeSource,
  vsphereVolume: VsphereVirtualDiskVolumeSource,
} };

export const PodSpec: Schema = { type: "object", required: ["containers"], properties: {
  workloadRef: { type: "object", required: ["name","podGroup"], properties: {
  name: { type: "string" },
  podGroup: { type: "string" },
  podGroupReplicaKey: { type: "string" },
} },
  activeDeadlineSeconds: { type: "integer", format: "int64" },
  affinity: Affinity,
  automountServiceAccountToken: { type: "boolean" },
  containers: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], items: Container },
  dnsConfig: PodDNSConfig,
  dnsPolicy: { type: "string" },
  enableServiceLinks: { type: "boolean" },
  ephemeralContainers: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], items: EphemeralContainer },
  hostAliases: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["ip"], items: HostAlias },
  hostIPC: { type: "boolean" },
  hostNetwork: { type: "boolean" },
  hostPID: { type: "boolean" },
  hostUsers: { type: "boolean" },
  hostname: { type: "string" },
  hostnameOverride: { type: "string" },
  imagePullSecrets: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], items: LocalObjectReference },
  initContainers: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], items: Container },
  nodeName: { type: "string" },
  nodeSelector: { type: "object", "x-kubernetes-map-type": "atomic", additionalProperties: { type: "string" } },
  os: PodOS,
  overhead: { type: "object", additionalProperties: quantity },
  preemptionPolicy: { type: "string" },
  priority: { type: "integer", format: "int32" },
  priorityClassName: { type: "string" },
  readinessGates: { type: "array", "x-kubernetes-list-type": "atomic", items: PodReadinessGate },
  resourceClaims: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], items: PodResourceClaim },
  resources: ResourceRequirements,
  restartPolicy: { type: "string" },
  runtimeClassName: { type: "string" },
  schedulerName: { type: "string" },
  schedulingGates: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], items: PodSchedulingGate },
  securityContext: PodSecurityContext,
  serviceAccount: { type: "string" },
  serviceAccountName: { type: "string" },
  setHostnameAsFQDN: { type: "boolean" },
  shareProcessNamespace: { type: "boolean" },
  subdomain: { type: "string" },
  terminationGracePeriodSeconds: { type: "integer", format: "int64" },
  tolerations: { type: "array", "x-kubernetes-list-type": "atomic", items: Toleration },
  topologySpreadConstraints: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["topologyKey","whenUnsatisfiable"], items: TopologySpreadConstraint },
  volumes: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], items: Volume },
} };

const MetricTarget: Schema = { type: "object", required: ["type"], properties: {
  averageUtilization: { type: "integer", format: "int32" },
  averageValue: quantity,
  type: { type: "string" },
  value: quantity,
} };

const ContainerResourceMetricSource: Schema = { type: "object", required: ["name","target","container"], properties: {
  container: { type: "string" },
  name: { type: "string" },
  target: MetricTarget,
} };

const MetricIdentifier: Schema = { type: "object", required: ["name"], properties: {
  name: { type: "string" },
  selector: LabelSelector,
} };

const ExternalMetricSource: Schema = { type: "object", required: ["metric","target"], properties: {
  metric: MetricIdentifier,
  target: MetricTarget,
} };

const CrossVersionObjectReference: Schema = { type: "object", required: ["kind","name"], properties: {
  apiVersion: { type: "string" },
  kind: { type: "string" },
  name: { type: "string" },
} };

const ObjectMetricSource: Schema = { type: "object", required: ["describedObject","target","metric"], properties: {
  describedObject: CrossVersionObjectReference,
  metric: MetricIdentifier,
  target: MetricTarget,
} };

const PodsMetricSource: Schema = { type: "object", required: ["metric","target"], properties: {
  metric: MetricIdentifier,
  target: MetricTarget,
} };

const ResourceMetricSource: Schema = { type: "object", required: ["name","target"], properties: {
  name: { type: "string" },
  target: MetricTarget,
} };

export const MetricSpec: Schema = { type: "object", required: ["type"], properties: {
  containerResource: ContainerResourceMetricSource,
  external: ExternalMetricSource,
  object: ObjectMetricSource,
  pods: PodsMetricSource,
  resource: ResourceMetricSource,
  type: { type: "string" },
} };

export const Condition: Schema = { type: "object", required: ["type","status","lastTransitionTime","reason","message"], properties: {
  lastTransitionTime: timestamp,
  message: { type: "string" },
  observedGeneration: { type: "integer", format: "int64" },
  reason: { type: "string" },
  status: { type: "string" },
  type: { type: "string" },
} };

const OpaqueDeviceConfiguration: Schema = { type: "object", required: ["driver","parameters"], properties: {
  driver: { type: "string" },
  parameters: opaqueObject,
} };

const DeviceClaimConfiguration: Schema = { type: "object", properties: {
  opaque: OpaqueDeviceConfiguration,
  requests: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
} };

const DeviceConstraint: Schema = { type: "object", properties: {
  distinctAttribute: { type: "string" },
  matchAttribute: { type: "string" },
  requests: { type: "array", "x-kubernetes-list-type": "atomic", items: { type: "string" } },
} };

const CapacityRequirements: Schema = { type: "object", properties: {
  requests: { type: "object", additionalProperties: quantity },
} };

const CELDeviceSelector: Schema = { type: "object", required: ["expression"], properties: {
  expression: { type: "string" },
} };

const DeviceSelector: Schema = { type: "object", properties: {
  cel: CELDeviceSelector,
} };

const DeviceToleration: Schema = { type: "object", properties: {
  effect: { type: "string" },
  key: { type: "string" },
  operator: { type: "string", default: "Equal" },
  tolerationSeconds: { type: "integer", format: "int64" },
  value: { type: "string" },
} };

const ExactDeviceRequest: Schema = { type: "object", required: ["deviceClassName"], properties: {
  adminAccess: { type: "boolean" },
  allocationMode: { type: "string" },
  capacity: CapacityRequirements,
  count: { type: "integer", format: "int64" },
  deviceClassName: { type: "string" },
  selectors: { type: "array", "x-kubernetes-list-type": "atomic", items: DeviceSelector },
  tolerations: { type: "array", "x-kubernetes-list-type": "atomic", items: DeviceToleration },
} };

const DeviceSubRequest: Schema = { type: "object", required: ["name","deviceClassName"], properties: {
  allocationMode: { type: "string" },
  capacity: CapacityRequirements,
  count: { type: "integer", format: "int64" },
  deviceClassName: { type: "string" },
  name: { type: "string" },
  selectors: { type: "array", "x-kubernetes-list-type": "atomic", items: DeviceSelector },
  tolerations: { type: "array", "x-kubernetes-list-type": "atomic", items: DeviceToleration },
} };

const DeviceRequest: Schema = { type: "object", required: ["name"], properties: {
  exactly: ExactDeviceRequest,
  firstAvailable: { type: "array", "x-kubernetes-list-type": "atomic", items: DeviceSubRequest },
  name: { type: "string" },
} };

const DeviceClaim: Schema = { type: "object", properties: {
  config: { type: "array", "x-kubernetes-list-type": "atomic", items: DeviceClaimConfiguration },
  constraints: { type: "array", "x-kubernetes-list-type": "atomic", items: DeviceConstraint },
  requests: { type: "array", "x-kubernetes-list-type": "atomic", items: DeviceRequest },
} };

const ResourceClaimSpec: Schema = { type: "object", properties: {
  devices: DeviceClaim,
} };

export const ResourceClaimTemplateSpec: Schema = { type: "object", required: ["spec"], properties: {
  metadata: embeddedMetadata,
  spec: ResourceClaimSpec,
} };
