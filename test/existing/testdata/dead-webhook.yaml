apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: dead}
webhooks:
- name: dead.example.test
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: left, name: webhook}}
  rules:
  - {apiGroups: ["*"], apiVersions: ["*"], resources: [RESOURCE], operations: [OPERATION]}
  # It is in force once it refuses this.
  - {apiGroups: [""], apiVersions: [v1], resources: [podtemplates], operations: [CREATE]}
