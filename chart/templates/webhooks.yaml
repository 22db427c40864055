{{- $webhooks := .Values.webhooks -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{- include "coppice.webhookMetadata" (list . "podcliqueset-defaulting-webhook" $webhooks.podCliqueSetDefaultingWebhook) | nindent 2 }}
webhooks:
  - {{- include "coppice.webhook" (list . "pcs.defaulting.webhooks.grove.io" "default-podcliqueset") | nindent 4 }}
    rules:
      - apiGroups: [grove.io]
        apiVersions: [v1alpha1]
        resources: [podcliquesets]
        operations: [CREATE, UPDATE]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{- include "coppice.webhookMetadata" (list . "podcliqueset-validating-webhook" $webhooks.podCliqueSetValidationWebhook) | nindent 2 }}
webhooks:
  - {{- include "coppice.webhook" (list . "pcs.validating.webhooks.grove.io" "validate-podcliqueset") | nindent 4 }}
    rules:
      - apiGroups: [grove.io]
        apiVersions: [v1alpha1]
        resources: [podcliquesets]
        operations: [CREATE, UPDATE]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{- include "coppice.webhookMetadata" (list . "clustertopology-validating-webhook" $webhooks.clusterTopologyValidationWebhook) | nindent 2 }}
webhooks:
  - {{- include "coppice.webhook" (list . "clustertopology.validating.webhooks.grove.io" "validate-clustertopology") | nindent 4 }}
    rules:
      - apiGroups: [grove.io]
        apiVersions: [v1alpha1]
        resources: [clustertopologybindings]
        operations: [CREATE, UPDATE]
