package prototest_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/prototest"
)

func TestKinds(t *testing.T) {
	t.Parallel()
	var names []protoreflect.Name
	for _, kind := range prototest.Kinds() {
		names = append(names, kind.Descriptor().Name())
	}
	if !slices.Contains(names, "Team") || slices.Contains(names, "TeamList") {
		t.Errorf("got %v, want Team but not TeamList", names)
	}
}

func TestFillFollowsItsSeed(t *testing.T) {
	t.Parallel()
	var first, second managementv1.User
	prototest.Fill(rand.New(rand.NewPCG(1, 1)), &first)
	prototest.Fill(rand.New(rand.NewPCG(2, 2)), &second)
	if proto.Equal(&first, &second) {
		t.Error("two seeds gave one message")
	}
	prototest.Fill(rand.New(rand.NewPCG(1, 1)), &second)
	if !proto.Equal(&first, &second) {
		t.Error("one seed gave two messages")
	}
}

// A property test proves nothing about a field that is never set.
func TestFillReachesEveryField(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	everSet := map[protoreflect.FieldDescriptor]bool{}
	note := func(values protopath.Values) error {
		if m, ok := values.Index(-1).Value.Interface().(protoreflect.Message); ok {
			for i := range m.Descriptor().Fields().Len() {
				field := m.Descriptor().Fields().Get(i)
				everSet[field] = everSet[field] || m.Has(field)
			}
		}
		return nil
	}
	for _, kind := range prototest.Kinds() {
		for range 40 {
			m := kind.New()
			prototest.Fill(random, m.Interface())
			if err := protorange.Range(m, note); err != nil {
				t.Fatal(err)
			}
		}
	}
	for field, set := range everSet {
		// Most times have whole seconds.
		if !set && field.FullName() != "google.protobuf.Timestamp.nanos" {
			t.Errorf("%s was never set", field.FullName())
		}
	}
}
