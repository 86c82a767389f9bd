# What a cluster enforces by itself, also against those who bypass the proxy.
#
# The policies spare whoever holds the verb across the whole cluster: its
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
        resources: ["*/*"] # a quota's limits act from its status
        operations: [CREATE, UPDATE, DELETE]
        scope: Namespaced
  validations:
    - expression: >-
        {'CREATE': ['create'], 'UPDATE': ['update', 'patch'], 'DELETE': ['delete']}[request.operation].exists(verb,
          authorizer.group(request.resource.group).resource(request.resource.resource)
            .subresource(request.?subResource.orValue('')).check(verb).allowed())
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
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: garret-space-contents
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchExpressions:
        - {key: garret.io/space, operator: Exists}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [secrets, serviceaccounts/token]
        operations: [CREATE]
      - apiGroups: [networking.k8s.io]
        apiVersions: [v1]
        resources: [networkpolicies]
        operations: [CREATE, UPDATE]
  variables:
    - name: clusterWide
      expression: >-
        (request.operation == 'CREATE' ? ['create'] : ['update', 'patch']).exists(verb,
          authorizer.group(request.resource.group).resource(request.resource.resource)
            .subresource(request.?subResource.orValue('')).check(verb).allowed())
  validations:
    - expression: >-
        request.resource.resource != 'secrets' ||
        dyn(object).?type.orValue('') != 'kubernetes.io/service-account-token' || variables.clusterWide
      reason: Forbidden
      message: a token in a Secret never expires, so a space may have none; use `kubectl create token`
    - expression: >-
        request.resource.resource != 'serviceaccounts' || dyn(object).spec.?expirationSeconds.orValue(3600) <= 3600 ||
        'system:nodes' in request.userInfo.groups || variables.clusterWide
      reason: Forbidden
      message: a token for a ServiceAccount of a space may last one hour at most
    - expression: >-
        request.resource.resource != 'networkpolicies' ||
        !('garret.io/network-policies' in namespaceObject.metadata.labels) || variables.clusterWide
      reason: Forbidden
      message: the constraint of this space holds its NetworkPolicies, and one more could only widen them
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: garret-space-contents
spec:
  policyName: garret-space-contents
  validationActions: [Deny]
---
# Nobody is spared here, since it is controllers that make pods.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: garret-sleep
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchExpressions:
        - {key: garret.io/asleep, operator: Exists}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
      - apiGroups: [batch]
        apiVersions: [v1]
        resources: [jobs]
        operations: [CREATE]
  variables:
    - name: isPod
      expression: request.resource.resource == 'pods'
    - name: owners
      expression: object.metadata.?ownerReferences.orValue([])
    - name: template
      expression: >-
        variables.isPod ? dyn(object) : dyn(object).spec.template
    - name: excluded
      expression: >-
        variables.template.?metadata.?annotations[?'sleepmode.loft.sh/exclude'].orValue('') == 'true' &&
        namespaceObject.metadata.labels[?'garret.io/asleep'].orValue('') != 'strict'
    # A Deployment's ReplicaSets and a CronJob's Jobs have its name and one more word.
    - name: spared
      expression: >-
        variables.owners.exists(owner, namespaceObject.metadata.?annotations[?'garret.io/sleep-spares'].orValue('').split(',').exists(spared,
          spared == owner.kind + '/' + owner.name || owner.name.contains('-') &&
          spared == {'ReplicaSet': 'Deployment/', 'Job': 'CronJob/'}[?owner.kind].orValue('/') + owner.name.substring(0, owner.name.lastIndexOf('-'))))
    # The runs of a CronJob that has been resumed would pile up. Other Jobs just wait.
    - name: held
      expression: >-
        variables.isPod || variables.owners.exists(owner, owner.kind == 'CronJob') ||
        object.metadata.?annotations[?'garret.io/probe'].hasValue()
  validations:
    - expression: >-
        !variables.held || variables.excluded || variables.spared
      reason: Forbidden
      message: this space is asleep; wake it with `garret space wake`
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: garret-sleep
spec:
  policyName: garret-sleep
  validationActions: [Deny]
---
# This one is written last, so once it acts the others do too.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: garret-spaces
spec:
  failurePolicy: Fail
  matchConstraints:
    # A namespaceSelector would see only the new labels, and so miss the update that removes this one.
    objectSelector:
      matchExpressions:
        - {key: garret.io/space, operator: Exists}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [namespaces, namespaces/status, namespaces/finalize]
        operations: [CREATE, UPDATE, DELETE]
  validations:
    - expression: >-
        request.operation != 'CREATE' || object.metadata.labels['garret.io/space'] != 'probe'
      reason: Forbidden
      message: Garret's policies are in force
    - expression: >-
        request.operation != 'DELETE' || has(oldObject.metadata.deletionTimestamp) ||
        oldObject.metadata.?annotations[?'loft.sh/non-deletable'].orValue('') != 'true'
      reason: Forbidden
      message: this space has the annotation loft.sh/non-deletable; remove that first
    # The right to create namespaces is not enough for a space, since Garret binds the role that its record names.
    - expression: >-
        request.operation == 'DELETE' || ['update', 'patch'].exists(verb,
          authorizer.group('').resource('namespaces').subresource(request.?subResource.orValue('')).check(verb).allowed())
      reason: Forbidden
      message: a namespace with the label garret.io/space is a space; write its Space instead
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: garret-spaces
spec:
  policyName: garret-spaces
  validationActions: [Deny]
