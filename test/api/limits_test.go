package api_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"k8s.io/apimachinery/pkg/types"

	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/test/internal/garrettest"
)

const (
	bodyLimit   = 3 << 20
	objectLimit = 1_500_000
	depthLimit  = 100
	tooLarge    = http.StatusRequestEntityTooLarge
)

func TestSizeLimits(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	admin := srv.Admin()

	t.Run("body", func(t *testing.T) {
		const small = `{"apiVersion":"management.loft.sh/v1","kind":"Team","metadata":{"name":"padded"}}`
		full := small + strings.Repeat(" ", bodyLimit-len(small))
		admin.Post(t, "teams", full).Want(t, http.StatusCreated)
		admin.Post(t, "teams", full+" ").Want(t, tooLarge, "RequestEntityTooLarge")
		admin.Patch(t, "teams/padded", mergePatch, full+" ").Want(t, tooLarge)
		for _, client := range []*garrettest.Client{admin, admin.WithTransport(t, garrettest.HTTP1)} {
			ofUnknownLength := io.MultiReader(strings.NewReader(full + " "))
			client.Post(t, "teams", ofUnknownLength).Want(t, tooLarge)
		}
	})

	t.Run("object", func(t *testing.T) {
		fits := create(t, admin, team("fits").With("spec.description", strings.Repeat("x", objectLimit-2000)))
		admin.Patch(t, urlOf(fits), mergePatch, object{}.With("spec.displayName", strings.Repeat("x", 2000))).Want(t, tooLarge)
		for _, query := range []string{"", "?dryRun=All"} {
			admin.Post(t, "teams"+query, team("over").With("spec.description", strings.Repeat("x", objectLimit))).Want(t, tooLarge)
		}
	})

	t.Run("gRPC", func(t *testing.T) {
		teams := managementv1.NewTeamServiceClient(admin.Conn(t))
		// Status is dropped, so only the size of the message can refuse this one.
		padded := typedTeam("over", nil)
		padded.Status = &managementv1.TeamStatus{Clusters: []*managementv1.AccountClusterStatus{{Message: strings.Repeat("x", bodyLimit)}}}
		for _, over := range []*managementv1.Team{padded, typedTeam("over", &managementv1.TeamSpec{Description: strings.Repeat("x", objectLimit)})} {
			wantCode(t, errorOf(teams.CreateTeam(garrettest.Context(t), &managementv1.CreateTeamRequest{Team: over})), codes.ResourceExhausted)
		}
	})

	t.Run("a stranger is refused before the body ends", func(t *testing.T) {
		unfinished, writer := io.Pipe()
		defer writer.Close()
		srv.As("").Post(t, "teams", unfinished).Want(t, http.StatusUnauthorized)
	})
}

func TestShapeLimits(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	const collection = "clusteraccounttemplates" // the kind with a free-form field
	create(t, admin, garrettest.Manifest("ClusterAccountTemplate", "shape"))
	holding := func(value string) string {
		return `{"apiVersion":"management.loft.sh/v1","kind":"ClusterAccountTemplate","metadata":{"name":"shape"},` +
			`"spec":{"owns":[{"apiVersion":"v1","kind":"ConfigMap","data":` + value + `}]}}`
	}
	nested := func(depth int) string {
		const around = 4 // the levels that holding adds
		return holding(strings.Repeat("[", depth-around) + strings.Repeat("]", depth-around))
	}
	send := func(method, contentType, body string) *garrettest.Response {
		return admin.WithHeader("Content-Type", contentType).Do(t, method, collection+"/shape?fieldManager=m", body)
	}

	for contentType, method := range map[string]string{
		"application/json": http.MethodPut, "application/yaml": http.MethodPut, string(mergePatch): http.MethodPatch,
		string(strategicPatch): http.MethodPatch, string(types.ApplyYAMLPatchType): http.MethodPatch,
	} {
		for depth, code := range map[int]int{depthLimit: http.StatusOK, depthLimit + 1: http.StatusBadRequest, 100_000: http.StatusBadRequest} {
			if got := send(method, contentType, nested(depth)); got.Code != code {
				t.Errorf("%s of depth %d: got %d, want %d: %.300s", contentType, depth, got.Code, code, got.Body)
			}
		}
	}

	aliases, copies := "[&a0 [x]", `[{"op":"add","path":"/spec/clusters","value":["x"]}`
	for i := range 40 {
		aliases += fmt.Sprintf(", &a%d [*a%d, *a%[2]d]", i+1, i)
		copies += `,{"op":"copy","from":"/spec/clusters","path":"/spec/clusters/-"}`
	}
	send(http.MethodPut, "application/yaml", "---\n"+holding(" "+aliases+"]")).Want(t, tooLarge)
	send(http.MethodPatch, string(types.ApplyYAMLPatchType), "---\n"+holding(" "+aliases+"]")).Want(t, tooLarge)
	send(http.MethodPatch, string(jsonPatch), copies+"]").Want(t, tooLarge)
	embedded := garrettest.Manifest("VirtualClusterTemplate", "shape").With("spec.template.helmRelease.values", "a: "+aliases+"]")
	admin.Post(t, pathOf(embedded), embedded).Want(t, http.StatusUnprocessableEntity, "helmRelease.values")
}

func TestSlowConnectionsTimeOutAndWatchesDoNot(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	watch := srv.Admin().WithTransport(t, garrettest.HTTP1).Watch(t, "teams?labelSelector=set=patient")

	silent, err := net.Dial("tcp", srv.Config.Listen)
	must(t, err)
	defer silent.Close()
	halting, err := tls.Dial("tcp", srv.Config.Listen, srv.TLSConfig())
	must(t, err)
	defer halting.Close()
	if _, err := io.WriteString(halting, "GET /healthz HTTP/1.1\r\nHost: "); err != nil {
		t.Fatal(err)
	}
	for name, conn := range map[string]net.Conn{"without a handshake": silent, "with half a header": halting} {
		must(t, conn.SetDeadline(time.Now().Add(garrettest.Patience)))
		if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the connection %s stayed open", name)
		}
	}
	watch.Want(t, "ADDED", create(t, srv.Admin(), member("patient", "late")).Name())
}
