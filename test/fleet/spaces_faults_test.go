package fleet_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/kubetest"
)

// stallWrites has a cluster hold the first write of each step, such as "CREATE configmaps in demo",
// until its client has gone. That write then fails. The function that it returns reports whether all are held.
func stallWrites(t *testing.T, cluster *fleettest.Cluster, steps ...string) (allHeld func() bool) {
	t.Helper()
	const probe = "CREATE configmaps in default"
	var seen sync.Map
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) != nil {
			return
		}
		step := fmt.Sprintf("%s %s in %s", review.Request.Operation, review.Request.Resource.Resource, review.Request.Namespace)
		if _, again := seen.LoadOrStore(step, true); !again && slices.Contains(steps, step) {
			<-r.Context().Done()
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(webhook.Close)
	cluster.Direct.Post(t, "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", garrettest.Object{
		"metadata": map[string]any{"name": "stall"},
		"webhooks": []garrettest.Object{{
			"name": "stall.example.com", "sideEffects": "None", "admissionReviewVersions": []string{"v1"}, "timeoutSeconds": 30,
			"clientConfig":    map[string]any{"url": webhook.URL, "caBundle": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw})},
			"matchConditions": []garrettest.Object{{"name": "not-a-controller", "expression": "!request.userInfo.username.startsWith('system:serviceaccount:kube-system:')"}},
			"rules": []garrettest.Object{{
				"apiGroups": []string{"*"}, "apiVersions": []string{"v1"}, "operations": []string{"CREATE", "UPDATE"},
				"resources": []string{"namespaces", "resourcequotas", "configmaps", "rolebindings"},
			}},
		}},
	}).Want(t, http.StatusCreated)
	unseen := func(step string) bool {
		_, found := seen.Load(step)
		return !found
	}
	garrettest.Eventually(t, "the cluster calls the webhook", func() bool {
		cluster.Direct.Post(t, pathInSpace("default", "configmaps?dryRun=All"), `{"metadata":{"name":"probe"}}`)
		return !unseen(probe)
	})
	return func() bool { return !slices.ContainsFunc(steps, unseen) }
}

func TestAKillLeavesSpacesCompleteOrAbsent(t *testing.T) {
	t.Parallel()
	process := garrettest.Serve(t)
	cluster := fleettest.Start(t, process.Admin(), "killed")
	cluster.Admin.Create(t, cluster.Constraint("strict", constraintQuota+constraintSettings).With(constrainedSpace+".metadata.labels.zone", "a"))
	ana := cluster.Tenant(t, "ana", "strict")
	stoppedAt := map[string]string{
		"absent": "CREATE namespaces", "bare": "CREATE resourcequotas", "half": "CREATE configmaps", "closed": "CREATE rolebindings", "open": "UPDATE namespaces",
	}
	var steps []string
	for name, step := range stoppedAt {
		steps = append(steps, step+" in "+name)
	}
	allHeld := stallWrites(t, cluster, steps...)
	var creating sync.WaitGroup
	for name := range stoppedAt {
		creating.Go(func() {
			if answer, err := ana.Try(t.Context(), http.MethodPost, fleettest.Spaces, fleettest.Space(name)); err == nil {
				t.Errorf("%s was answered before the kill: %s", name, answer.Body)
			}
		})
	}
	garrettest.Eventually(t, "each space has reached its step", allHeld)
	process.Stop(t, syscall.SIGKILL)
	creating.Wait()

	for name := range stoppedAt {
		if open := cluster.Direct.Get(t, ownerBindingPath(name)).Code == http.StatusOK; open != (name == "open") {
			t.Errorf("whether the owner is in %q: %t", name, open)
		}
	}
	cluster.Direct.Get(t, pathInSpace("open", "resourcequotas/budget")).Want(t, http.StatusOK, `"used"`)
	cluster.Direct.Get(t, pathInSpace("open", "configmaps/settings")).Want(t, http.StatusOK)

	process.Start(t)
	made := []string{"bare", "closed", "half", "open"}
	for _, name := range made {
		awaitBody(t, ana, spacePath(name), `"phase":"Synced"`, `"zone":"a"`)
		awaitBody(t, ana, pathInSpace(name, "resourcequotas/budget"), `"used"`)
		ana.Get(t, pathInSpace(name, "configmaps/settings")).Want(t, http.StatusOK)
	}
	wantSpaces(t, ana, "", made...)
	fleettest.CreateSpace(t, ana, "absent")
}

func TestTwoReplicasWriteOneSpace(t *testing.T) {
	t.Parallel()
	const writers, rounds = 4, 5
	plane := kubetest.Start(t, kube.WithControllers())
	first := garrettest.Start(t, garrettest.WithEtcd(garrettest.StartEtcd(t)))
	second := garrettest.Start(t, garrettest.ReplicaOf(first))
	cluster := fleettest.Connect(t, first.Admin(), "twice", plane, plane.Kubeconfig())
	token := cluster.Tenant(t, "ana", "isolated").Token()
	replicas, path := []*garrettest.Client{first.As(token).In("twice"), second.As(token).In("twice")}, spacePath("shared")
	// race returns how many writes of all the writers succeeded. The others must have met a conflict.
	race := func(write func(client *garrettest.Client, writer string) (*garrettest.Response, error)) (succeeded int) {
		codes := make(chan int, writers)
		for writer := range writers {
			go func() {
				answer, err := write(replicas[writer%2], fmt.Sprint("w", writer))
				if err != nil || answer.Code >= 300 && answer.Code != http.StatusConflict {
					t.Errorf("writer %d: %v %v", writer, answer, err)
					answer = &garrettest.Response{Code: http.StatusConflict}
				}
				codes <- answer.Code
			}()
		}
		for range writers {
			if <-codes != http.StatusConflict {
				succeeded++
			}
		}
		return succeeded
	}

	if made := race(func(client *garrettest.Client, _ string) (*garrettest.Response, error) {
		return client.Try(t.Context(), http.MethodPost, fleettest.Spaces, fleettest.Space("shared"))
	}); made != 1 {
		t.Fatalf("%d writers made the space", made)
	}
	for round := range rounds {
		if applied := race(func(client *garrettest.Client, writer string) (*garrettest.Response, error) {
			return client.WithHeader("Content-Type", string(types.ApplyYAMLPatchType)).Try(t.Context(), http.MethodPatch, path+"?fieldManager="+writer,
				fleettest.Space("shared").With(fmt.Sprint("metadata.annotations.", writer, "-", round), "x"))
		}); applied != writers {
			t.Fatalf("%d of %d applies to different keys succeeded", applied, writers)
		}
		// Each apply drops its writer's earlier key, unless the claim to that was lost.
		current := replicas[round%2].Get(t, path).Object(t)
		if got, want := current.Text("metadata.annotations"), fmt.Sprintf("map[w0-%d:x w1-%[1]d:x w2-%[1]d:x w3-%[1]d:x]", round); got != want {
			t.Fatalf("got the annotations %s, want %s", got, want)
		}

		var winner sync.Map
		if updated := race(func(client *garrettest.Client, writer string) (*garrettest.Response, error) {
			value := fmt.Sprint(writer, "-", round)
			answer, err := client.Try(t.Context(), http.MethodPut, path, current.With("metadata.labels.winner", value))
			winner.Store(value, err == nil && answer.Code == http.StatusOK)
			return answer, err
		}); updated != 1 {
			t.Fatalf("%d updates of one version succeeded", updated)
		}
		namespace := cluster.Direct.Get(t, fleettest.Namespaces+"/shared")
		if won, _ := winner.Load(namespace.Object(t).Text("metadata.labels.winner")); won != true || strings.Count(namespace.Body, fmt.Sprintf(`-%d":"x"`, round)) != writers {
			t.Fatalf("the cluster does not hold what was acknowledged: %s", namespace.Body)
		}
	}
}
