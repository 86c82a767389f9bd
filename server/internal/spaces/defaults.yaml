apiVersion: management.loft.sh/v1
kind: SpaceConstraint
metadata:
  name: default
spec:
  displayName: Default
  description: Makes the owner the administrator of the space, and nothing else.
  clusters: ["*"]
  localSpaceConstraintTemplate:
    spec:
      spaceTemplate:
        clusterRole: loft-cluster-space-admin
---
apiVersion: management.loft.sh/v1
kind: SpaceConstraint
metadata:
  name: isolated
spec:
  displayName: Isolated
  description: Also gives containers default limits, and keeps other spaces' traffic out.
  clusters: ["*"]
  localSpaceConstraintTemplate:
    spec:
      spaceTemplate:
        clusterRole: loft-cluster-space-admin
        objects: |
          apiVersion: v1
          kind: LimitRange
          metadata:
            name: garret-defaults
          spec:
            limits:
              - type: Container
                default: {cpu: "1", memory: 512Mi}
                defaultRequest: {cpu: 50m, memory: 64Mi}
          ---
          apiVersion: networking.k8s.io/v1
          kind: NetworkPolicy
          metadata:
            name: garret-isolation
          spec:
            podSelector: {}
            policyTypes: [Ingress]
            ingress:
              - from:
                  - podSelector: {}
