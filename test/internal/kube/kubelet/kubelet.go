// Package kubelet stands in for a node, so that the real kubectl and the real
// API server can be at the two ends of a stream.
//
// A pod that names the node becomes Running. The command of its first container
// and whatever is executed there are local programs, with a temporary folder as
// their home and no isolation. Each port that the container declares echoes
// what it is sent. Images, probes, volumes and restarts do not exist.
package kubelet

import (
	"context"
	"net"
	"net/http/httptest"
	"net/netip"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	typedv1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"

	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
)

// UserAgent marks the kubelet's own requests in a cluster's audit log.
const UserAgent = "stand-in-kubelet"

// ForwardTo is the annotation by which a pod has its ports lead to an address, and not echo.
const ForwardTo = "test.garret.io/forward-to"

// Kubelet is a running node.
type Kubelet struct {
	// Node is what a pod's spec.nodeName must say.
	Node string

	t       testing.TB
	api     typedv1.CoreV1Interface
	dir     string
	running sync.WaitGroup

	mu         sync.Mutex
	containers map[types.NamespacedName]*container
}

// Start registers a node, and serves it until the test ends.
func Start(t testing.TB, cluster *kube.Cluster) *Kubelet {
	t.Helper()
	config := rest.CopyConfig(cluster.Admin)
	config.UserAgent, config.QPS = UserAgent, -1
	api, err := typedv1.NewForConfig(config)
	if err != nil {
		t.Fatal(err)
	}
	k := &Kubelet{t: t, api: api, dir: t.TempDir(), containers: map[types.NamespacedName]*container{}}

	server := httptest.NewUnstartedServer(k.routes())
	server.TLS = cluster.KubeletTLS
	server.StartTLS()
	t.Cleanup(server.Close)
	if err := k.register(garrettest.Context(t), server.Listener.Addr()); err != nil {
		t.Fatalf("register a node: %v", err)
	}
	ctx, stop := context.WithCancel(t.Context()) // that of a shared node never ends
	k.running.Go(func() { k.watchPods(ctx) })
	t.Cleanup(k.running.Wait)
	t.Cleanup(stop)
	return k
}

func (k *Kubelet) register(ctx context.Context, listener net.Addr) error {
	address, err := netip.ParseAddrPort(listener.String())
	if err != nil {
		return err
	}
	node, err := k.api.Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "node-"},
		Status: corev1.NodeStatus{
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.Addr().String()}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(address.Port())}},
			Conditions:      []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}, metav1.CreateOptions{})
	if err == nil {
		k.Node = node.Name
	}
	return err
}

func (k *Kubelet) watchPods(ctx context.Context) {
	changed := func(object any) {
		if pod, ok := object.(*corev1.Pod); ok {
			k.check(ctx, k.reconcile(ctx, pod))
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(k.api.RESTClient(), "pods", "", fields.OneTermEqualSelector("spec.nodeName", k.Node)),
		ObjectType:    &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    changed,
			UpdateFunc: func(_, object any) { changed(object) },
			DeleteFunc: func(object any) {
				if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
					k.replace(name.AsNamespacedName(), nil)
				}
			},
		},
	})
	informer.RunWithContext(ctx)
}

// check fails the test, unless the pod or the test is over.
func (k *Kubelet) check(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		k.t.Errorf("kubelet: %v", err)
	}
}

func (k *Kubelet) reconcile(ctx context.Context, pod *corev1.Pod) error {
	name := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
	if pod.DeletionTimestamp != nil {
		k.replace(name, nil)
		return k.api.Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64),
			Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
		})
	}
	if known := k.container(name); known != nil && known.pod.UID == pod.UID {
		return nil
	}
	c, err := startContainer(ctx, pod, k.dir)
	if err != nil {
		return err
	}
	k.replace(name, c)
	k.running.Go(func() {
		k.check(ctx, k.report(ctx, pod, corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}))
		phase, code := corev1.PodSucceeded, c.wait()
		if code != 0 {
			phase = corev1.PodFailed
		}
		k.check(ctx, k.report(ctx, pod, phase, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: int32(code)}}))
	})
	return nil
}

func (k *Kubelet) report(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase, state corev1.ContainerState) error {
	ready := corev1.ConditionFalse
	if phase == corev1.PodRunning {
		ready = corev1.ConditionTrue
	}
	pods, spec := k.api.Pods(pod.Namespace), pod.Spec.Containers[0]
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		current, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
		if err != nil || current.UID != pod.UID {
			return err
		}
		current.Status.Phase = phase
		current.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
		current.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: spec.Name, Image: spec.Image, Ready: ready == corev1.ConditionTrue, State: state}}
		_, err = pods.UpdateStatus(ctx, current, metav1.UpdateOptions{})
		return err
	})
}

func (k *Kubelet) container(name types.NamespacedName) *container {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.containers[name]
}

// replace kills the container that had the name.
func (k *Kubelet) replace(name types.NamespacedName, next *container) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if previous := k.containers[name]; previous != nil {
		previous.kill()
	}
	k.containers[name] = next
}
