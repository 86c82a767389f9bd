# The parameters of a trigger that reads a queue. The Secret and the ConfigMap
# lie in the namespace "keda" of whichever cluster a request names.
apiVersion: keda.sh/v1alpha1
kind: ClusterTriggerAuthentication
metadata:
  name: orders-queue
spec:
  configMapTargetRef:
    - {parameter: host, name: orders-queue, key: host}
  secretTargetRef:
    - {parameter: password, name: orders-queue, key: password}
  podIdentity:
    provider: aws
    roleArn: arn:aws:iam::123456789012:role/orders-scaler
