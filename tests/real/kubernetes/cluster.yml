apiVersion: v1
kind: Namespace
metadata:
  name: ci
---
apiVersion: v1
kind: Namespace
metadata:
  name: restricted
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# As OpenShift does, this gives each pod a user that no image knows. It also puts the pod on the
# node's network, since the sandbox's hosts are on that loopback.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata:
  name: arbitrary-user
spec:
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: ci
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          Object{spec: Object.spec{
            hostNetwork: !has(object.metadata.annotations)
              || object.metadata.annotations.all(name, object.metadata.annotations[name] != 'broken'),
            securityContext: Object.spec.securityContext{runAsUser: 1000710000}}}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: arbitrary-user
spec:
  policyName: arbitrary-user
