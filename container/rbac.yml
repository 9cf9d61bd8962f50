# All that `osc --executor=kubernetes` needs, in the namespace of its Jobs:
#   kubectl apply --namespace=NAMESPACE --filename=container/rbac.yml
# The pods themselves get no token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: osc
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: osc
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, list, deletecollection]
  - apiGroups: [""]
    resources: [pods, events] # events tell why a pod cannot start
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/attach]
    verbs: [get, create] # a WebSocket is a GET, which newer servers also judge as a create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: osc
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: osc
subjects:
  - kind: ServiceAccount
    name: osc
