package api_test

import (
	"crypto/tls"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"google.golang.org/genproto/googleapis/api/httpbody"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func typedTeam(name string, spec *managementv1.TeamSpec) *managementv1.Team {
	return &managementv1.Team{Metadata: &commonv1.ObjectMeta{Name: name, Labels: map[string]string{"set": "typed"}}, Spec: spec}
}

func errorOf[T any](_ T, err error) error { return err }

// detail returns the error's detail of that type, or nil.
func detail[T any](err error) *T {
	for _, each := range status.Convert(err).Details() {
		if found, ok := each.(*T); ok {
			return found
		}
	}
	return nil
}

func TestGRPCErrorsCarryDetails(t *testing.T) {
	t.Parallel()
	admin, ctx := garrettest.Start(t).Admin(), garrettest.Context(t)
	teams := managementv1.NewTeamServiceClient(admin.Conn(t))
	stale, err := teams.CreateTeam(ctx, &managementv1.CreateTeamRequest{Team: typedTeam("taken", nil)})
	must(t, err)
	describe(t, admin, team("taken"), "changed")
	invalid := typedTeam("invalid", &managementv1.TeamSpec{Users: []string{"Not A Name"}})

	for _, tc := range []struct {
		reason   string
		code     codes.Code
		httpCode int32
		field    string
		err      error
	}{
		{"NotFound", codes.NotFound, 404, "", errorOf(teams.GetTeam(ctx, &commonv1.GetRequest{Name: "absent"}))},
		{"AlreadyExists", codes.AlreadyExists, 409, "", errorOf(teams.CreateTeam(ctx, &managementv1.CreateTeamRequest{Team: typedTeam("taken", nil)}))},
		{"Conflict", codes.Aborted, 409, "", errorOf(teams.UpdateTeam(ctx, &managementv1.UpdateTeamRequest{Team: stale}))},
		{"Conflict", codes.Aborted, 409, "", errorOf(teams.DeleteTeam(ctx, &commonv1.DeleteRequest{
			Name: "taken", Options: &commonv1.DeleteOptions{Preconditions: &commonv1.Preconditions{Uid: new("another")}},
		}))},
		{"Invalid", codes.InvalidArgument, 422, "spec.users[0]", errorOf(teams.CreateTeam(ctx, &managementv1.CreateTeamRequest{Team: invalid}))},
		{"BadRequest", codes.InvalidArgument, 400, "", errorOf(teams.ListTeams(ctx, &commonv1.ListRequest{ContinueToken: "made-up"}))},
		{"BadRequest", codes.InvalidArgument, 400, "", errorOf(teams.UpdateTeam(ctx, &managementv1.UpdateTeamRequest{Name: "other", Team: stale}))},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			wantCode(t, tc.err, tc.code)
			if got := detail[commonv1.Status](tc.err); got.GetReason() != tc.reason || got.GetCode() != tc.httpCode {
				t.Errorf("got Status %v, want %s and %d", got, tc.reason, tc.httpCode)
			}
			if got := detail[errdetails.ErrorInfo](tc.err); got.GetReason() == "" || got.GetDomain() == "" {
				t.Errorf("got ErrorInfo %v, want a reason and a domain", got)
			}
			var fields []string
			for _, violation := range detail[errdetails.BadRequest](tc.err).GetFieldViolations() {
				fields = append(fields, violation.GetField())
			}
			wantNames(t, fields, strings.Fields(tc.field)...)
		})
	}
}

// A URL cannot lack a name or have a slash in it, but a message can.
func TestGRPCRequestsThatRESTCannotSpell(t *testing.T) {
	t.Parallel()
	admin, ctx := garrettest.Start(t).Admin(), garrettest.Context(t)
	conn := admin.Conn(t)
	teams, secrets := managementv1.NewTeamServiceClient(conn), managementv1.NewSharedSecretServiceClient(conn)
	create(t, admin, team("a"))
	for name, err := range map[string]error{
		"get without a name":       errorOf(teams.GetTeam(ctx, &commonv1.GetRequest{})),
		"delete without a name":    errorOf(teams.DeleteTeam(ctx, &commonv1.DeleteRequest{})),
		"create without an object": errorOf(teams.CreateTeam(ctx, &managementv1.CreateTeamRequest{})),
		"update without an object": errorOf(teams.UpdateTeam(ctx, &managementv1.UpdateTeamRequest{Name: "a"})),
		"patch without a patch":    errorOf(teams.PatchTeam(ctx, &commonv1.PatchRequest{Name: "a"})),
		"patch without data":       errorOf(teams.PatchTeam(ctx, &commonv1.PatchRequest{Name: "a", Patch: &httpbody.HttpBody{ContentType: string(mergePatch)}})),
	} {
		if status.Code(err) != codes.InvalidArgument {
			t.Errorf("%s: got %v, want InvalidArgument", name, err)
		}
	}

	create(t, admin, garrettest.Manifest("SharedSecret", "a").With("metadata.namespace", "vault"))
	for _, request := range []*commonv1.GetRequest{{Name: "a"}, {Name: "vault/a"}, {Namespace: "other", Name: "../vault/a"}} {
		if _, err := secrets.GetSharedSecret(ctx, request); status.Code(err) != codes.InvalidArgument && status.Code(err) != codes.NotFound {
			t.Errorf("%v: got %v, want a refusal", request, err)
		}
	}
}

// grpc-go's own transport would hang up at the third ping that comes early.
func TestKeepalivePingsAreAccepted(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	config := srv.TLSConfig()
	config.NextProtos = []string{http2.NextProtoTLS}
	conn, err := tls.Dial("tcp", srv.Config.Listen, config)
	must(t, err)
	defer conn.Close()
	client, err := new(http2.Transport).NewClientConn(conn) //nolint:staticcheck // its successor cannot ping
	must(t, err)
	for ping := range 10 {
		if err := client.Ping(garrettest.Context(t)); err != nil {
			t.Fatalf("ping %d: %v", ping, err)
		}
	}
	if !client.CanTakeNewRequest() {
		t.Error("the server has told the client to go away")
	}
}

func TestGRPCPagesFitAStockClient(t *testing.T) {
	t.Parallel()
	admin, ctx := garrettest.Start(t).Admin(), garrettest.Context(t)
	teams := managementv1.NewTeamServiceClient(admin.Conn(t))
	var want, got []string
	for i := range 5 {
		want = append(want, fmt.Sprint("large-", i))
		large := typedTeam(want[i], &managementv1.TeamSpec{Description: strings.Repeat("x", 1<<20)})
		must(t, errorOf(teams.CreateTeam(ctx, &managementv1.CreateTeamRequest{Team: large})))
	}
	for request := (&commonv1.ListRequest{LabelSelector: "set=typed"}); ; {
		page, err := teams.ListTeams(ctx, request)
		must(t, err)
		for _, item := range page.GetItems() {
			got = append(got, item.GetMetadata().GetName())
		}
		if request.ContinueToken = page.GetMetadata().GetContinueToken(); request.GetContinueToken() == "" {
			break
		}
	}
	wantNames(t, got, want...)
	// A REST client that sets no limit follows no token.
	wantNames(t, admin.Get(t, "teams?labelSelector=set=typed").Object(t).Names(), want...)
}

func TestHealthAndReflection(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	health, err := healthv1.NewHealthClient(srv.As("").Conn(t)).Check(garrettest.Context(t), &healthv1.HealthCheckRequest{})
	if health.GetStatus() != healthv1.HealthCheckResponse_SERVING {
		t.Errorf("got health %v and error %v, want SERVING", health, err)
	}

	create(t, srv.Admin(), team("reflected"))
	grpcurl := func(request, last string) string {
		t.Helper()
		output, err := garrettest.Tool(t, "grpcurl", "-cacert", filepath.Join(srv.Config.DataDir, "ca.crt"),
			"-H", "authorization: Bearer "+srv.AdminToken, "-d", request, srv.Config.Listen, last).CombinedOutput()
		if err != nil {
			t.Fatalf("grpcurl %s: %v\n%s", last, err, output)
		}
		return string(output)
	}
	services := grpcurl("", "list")
	for _, kind := range storedKinds {
		wantText(t, services, "garret.management.v1."+kind.name+"Service\n")
	}
	wantText(t, grpcurl("{}", teamService[1:]+"ListTeams"), `"name": "reflected"`)
	wantText(t, grpcurl(`{"timeoutSeconds":1}`, teamService[1:]+"WatchTeams"), `"type": "ADDED"`, `"name": "reflected"`)
}
