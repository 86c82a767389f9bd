# What a cluster enforces by itself, also against those who bypass the proxy.
#
# Both policies spare whoever holds the verb across the whole cluster: its
# administrators, its controllers and Garret. A tenant holds it in a space only.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: garret-managed-objects
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchLabels: {garret.io/managed: "true"}
    resourceRules:
      - apiGroups: ["*"]
        apiVersions: ["*"]
        resources: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        scope: Namespaced
  validations:
    - expression: >-
        (request.operation == 'DELETE' ? ['delete'] : ['create', 'update', 'patch']).exists(verb,
          authorizer.group(request.resource.group).resource(request.resource.resource).check(verb).allowed() &&
          (verb == 'create') == (request.operation == 'CREATE'))
      reason: Forbidden
      message: Garret keeps the objects with the label garret.io/managed; only an administrator of the cluster can write them
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: garret-managed-objects
spec:
  policyName: garret-managed-objects
  validationActions: [Deny]
---
# This one is written last, so once it acts the other does too.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: garret-spaces
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchExpressions:
        - {key: garret.io/space, operator: Exists}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [namespaces, namespaces/status, namespaces/finalize]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [secrets, serviceaccounts/token]
        operations: [CREATE]
      - apiGroups: [networking.k8s.io]
        apiVersions: [v1]
        resources: [networkpolicies]
        operations: [CREATE, UPDATE]
  variables:
    - name: action
      expression: >-
        request.operation + ' ' + request.resource.resource
    - name: clusterWide
      expression: >-
        authorizer.group(request.resource.group).resource(request.resource.resource)
          .subresource(has(request.subResource) ? request.subResource : '')
          .check(request.operation == 'CREATE' ? 'create' : 'update').allowed()
  validations:
    - expression: >-
        variables.action != 'CREATE namespaces' || object.metadata.labels['garret.io/space'] != 'probe'
      reason: Forbidden
      message: Garret's policies are in force
    - expression: >-
        variables.action != 'DELETE namespaces' || has(oldObject.metadata.deletionTimestamp) ||
        oldObject.metadata.?annotations[?'loft.sh/non-deletable'].orValue('') != 'true'
      reason: Forbidden
      message: this space has the annotation loft.sh/non-deletable; remove that first
    - expression: >-
        variables.action != 'CREATE secrets' || dyn(object).?type.orValue('') != 'kubernetes.io/service-account-token' || variables.clusterWide
      reason: Forbidden
      message: a token in a Secret never expires, so a space may have none; use `kubectl create token`
    - expression: >-
        variables.action != 'CREATE serviceaccounts' || dyn(object).spec.?expirationSeconds.orValue(3600) <= 3600 ||
        'system:nodes' in request.userInfo.groups || variables.clusterWide
      reason: Forbidden
      message: a token for a ServiceAccount of a space may last one hour at most
    - expression: >-
        request.resource.resource != 'networkpolicies' ||
        !('garret.io/network-policies' in namespaceObject.metadata.labels) || variables.clusterWide
      reason: Forbidden
      message: the constraint of this space holds its NetworkPolicies, and one more could only widen them
    - expression: >-
        variables.action != 'UPDATE namespaces' || variables.clusterWide ||
        authorizer.group('').resource('namespaces').check('patch').allowed()
      reason: Forbidden
      message: this namespace is a space; change its Space instead
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: garret-spaces
spec:
  policyName: garret-spaces
  validationActions: [Deny]
