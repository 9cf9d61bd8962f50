---
registry_trust_oc: oc {{ osc_as_admin }} --namespace=default
registry_trust_map:
  kind: ConfigMap
  apiVersion: v1
  metadata: {name: osc-site-cas}
  data: {site.pem: "{{ osc_ca_files }}"}
# Go reads SSL_CERT_DIR as well as the image's own CAs, but only once. The digest restarts the pod.
registry_trust_patch:
  spec:
    template:
      metadata:
        annotations: {osc/site-cas: "{{ osc_ca_files | hash('sha256') }}"}
      spec:
        volumes:
          - {name: osc-site-cas, configMap: {name: osc-site-cas}}
        containers:
          - name: registry
            env:
              - {name: SSL_CERT_DIR, value: /etc/osc-site-cas}
            volumeMounts:
              - {name: osc-site-cas, mountPath: /etc/osc-site-cas}
