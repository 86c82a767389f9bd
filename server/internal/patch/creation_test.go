package patch

import (
	"math/rand/v2"
	"testing"

	"google.golang.org/protobuf/proto"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/prototest"
	"github.com/garret-io/garret/server/internal/schema"
)

func TestCreationIsTrackedAsTheLibraryWould(t *testing.T) {
	t.Parallel()
	random, compared := rand.New(rand.NewPCG(1, 2)), 0
	for _, kindType := range prototest.Kinds() {
		kind := schema.KindOf(kindType.Descriptor())
		if kind.Descriptor.Fields().ByName("spec") == nil {
			continue
		}
		for range 40 {
			quick := kindType.New().Interface().(schema.Object)
			prototest.Fill(random, quick)
			if meta := quick.GetMetadata(); meta != nil { // as the engine leaves it
				proto.Reset(meta)
				proto.Merge(meta, &commonv1.ObjectMeta{Name: "a", Uid: "u", Generation: 1})
				if random.IntN(2) == 0 {
					meta.GenerateName, meta.Labels = "a-", map[string]string{"b": "1", "a": "2"}
				}
			}
			thorough := proto.CloneOf(quick)
			if quick.GetMetadata() == nil || !trackCreation(kind, quick, "m") {
				continue
			}
			if err := trackChange(kind, nil, thorough, "m"); err != nil {
				t.Fatal(err)
			}
			got, want := quick.GetMetadata().GetManagedFields()[0], thorough.GetMetadata().GetManagedFields()[0]
			want.Time = got.GetTime()
			if !proto.Equal(got, want) {
				t.Fatalf("%s:\ngot  %v\nwant %v", kind.Name, got, want)
			}
			compared++
		}
	}
	if compared < 100 {
		t.Errorf("only %d objects took the quick way", compared)
	}
}
