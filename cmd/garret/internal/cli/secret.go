package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/genproto/googleapis/api/httpbody"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/cmd/garret/internal/display"
	"github.com/garret-io/garret/cmd/garret/internal/prompt"
	"github.com/garret-io/garret/cmd/garret/internal/remote"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

// secretValue names one value of a shared secret.
type secretValue struct{ namespace, name, key string }

func (v *secretValue) addFlags(in *invocation) {
	in.Flags().StringVarP(&v.namespace, "namespace", "n", "loft", "`namespace` of the shared secret")
	in.Flags().StringVar(&v.key, "key", "", "the `key`, if the argument is only a name and has dots of its own")
	in.completeArgs(in.fromServer(func(ctx context.Context, client *remote.Client) (names []string, _ error) {
		list, err := managementv1.NewSharedSecretServiceClient(client).ListSharedSecrets(ctx, &commonv1.ListRequest{Namespace: v.namespace, Limit: maxCompletions})
		for _, secret := range list.GetItems() {
			for _, key := range keysOf(secret) {
				names = append(names, secret.GetMetadata().GetName()+"."+key)
			}
		}
		return names, err
	}))
}

func (v *secretValue) parse(argument string) {
	if v.name = argument; v.key == "" {
		v.name, v.key, _ = strings.Cut(argument, ".")
	}
}

func keysOf(secret *managementv1.SharedSecret) []string {
	return slices.Sorted(maps.Keys(secret.GetSpec().GetData()))
}

func secretListCommand() *cobra.Command {
	var request commonv1.ListRequest
	in := defineCall(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the shared secrets that you may read, and their keys",
		Args:    takes(cobra.NoArgs),
	}, func(ctx context.Context, in *invocation, client *remote.Client, _ []string) error {
		metadata, secrets, err := listAll(ctx, managementv1.NewSharedSecretServiceClient(client).ListSharedSecrets, &request)
		if err != nil {
			return err
		}
		rows := [][]string{{"NAMESPACE", "NAME", "KEYS", "OWNER"}}
		for _, secret := range secrets {
			meta, owner := secret.GetMetadata(), secret.GetSpec().GetOwner()
			rows = append(rows, []string{meta.GetNamespace(), meta.GetName(), strings.Join(keysOf(secret), ","), cmp.Or(owner.GetUser(), owner.GetTeam())})
		}
		return in.print(&managementv1.SharedSecretList{Metadata: metadata, Items: secrets}, rows...)
	}).withOutput()
	in.Flags().StringVarP(&request.Namespace, "namespace", "n", "", "list only this `namespace` (default: all)")
	return in.Command
}

func secretGetCommand() *cobra.Command {
	var value secretValue
	in := defineCall(&cobra.Command{
		Use:     "get NAME[.KEY]",
		Short:   "Print one value of a shared secret, byte for byte",
		Example: "  garret secret get db.password\n  garret secret get site.tls.key > tls.key",
		Args:    takes(cobra.ExactArgs(1)),
	}, value.get)
	value.addFlags(in)
	return in.Command
}

func (v *secretValue) get(ctx context.Context, in *invocation, client *remote.Client, args []string) error {
	v.parse(args[0])
	secret, err := managementv1.NewSharedSecretServiceClient(client).GetSharedSecret(ctx, &commonv1.GetRequest{Namespace: v.namespace, Name: v.name})
	if status.Code(err) == codes.NotFound {
		return display.WithHint(err, "To see the names and namespaces, run: garret secret list")
	} else if err != nil {
		return err
	}
	keys := keysOf(secret)
	if v.key == "" && len(keys) == 1 {
		v.key = keys[0]
	}
	value, found := secret.GetSpec().GetData()[v.key]
	if !found {
		return display.WithHint(fmt.Errorf("name a key that the shared secret %s/%s has", v.namespace, v.name), "Its keys: "+cmp.Or(strings.Join(keys, ", "), "none")+".")
	}
	return display.Verbatim(in.OutOrStdout(), value)
}

func secretSetCommand() *cobra.Command {
	var target secretValue
	var file string
	in := defineCall(&cobra.Command{
		Use:        "set NAME.KEY",
		SuggestFor: []string{"create", "put"},
		Short:      "Store one value in a shared secret, which is made if there is none",
		Long: `Store one value in a shared secret, which is made if there is none. The value is
every byte of standard input or of a file. A terminal is asked for one line.`,
		Example: `  printf %s "$PASSWORD" | garret secret set db.password
  garret secret set site.tls.key --from-file tls.key`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 1 {
				return UsageError(command, errors.New("other processes can see an argument, so give the value on standard input or with --from-file"))
			}
			return takes(cobra.ExactArgs(1))(command, args)
		},
	}, func(ctx context.Context, in *invocation, client *remote.Client, args []string) error {
		if target.parse(args[0]); target.name == "" || target.key == "" {
			return UsageError(in.Command, errors.New("name a shared secret and a key, such as db.password"))
		}
		value, err := prompt.Value(ctx, file, "Value of "+display.Plain(target.key))
		if err != nil {
			return fmt.Errorf("the value: %w", err)
		}
		if err := target.store(ctx, managementv1.NewSharedSecretServiceClient(client), []byte(value)); err != nil {
			return err
		}
		in.notef("Set the key %s of the shared secret %s/%s.", target.key, target.namespace, target.name)
		if strings.IndexByte(value, '\n') == len(value)-1 {
			in.notef("Warning: the value ends with a line break, which is part of it. To leave that out, pipe it from printf %%s.")
		}
		return nil
	})
	target.addFlags(in)
	in.Flags().StringVar(&file, "from-file", "-", "`file` that holds the value, or - for standard input")
	return in.Command
}

// store patches, so that it undoes nobody's change of another key.
func (v *secretValue) store(ctx context.Context, secrets managementv1.SharedSecretServiceClient, value []byte) error {
	data := map[string][]byte{v.key: value}
	change, err := json.Marshal(map[string]map[string]map[string][]byte{"spec": {"data": data}})
	if err != nil {
		return err
	}
	patch := &commonv1.PatchRequest{Namespace: v.namespace, Name: v.name, Patch: &httpbody.HttpBody{ContentType: string(types.MergePatchType), Data: change}}
	if _, err = secrets.PatchSharedSecret(ctx, patch); status.Code(err) == codes.NotFound {
		_, err = secrets.CreateSharedSecret(ctx, &managementv1.CreateSharedSecretRequest{Namespace: v.namespace, SharedSecret: &managementv1.SharedSecret{
			Metadata: &commonv1.ObjectMeta{Name: v.name}, Spec: &managementv1.SharedSecretSpec{Data: data},
		}})
	}
	if status.Code(err) == codes.AlreadyExists {
		_, err = secrets.PatchSharedSecret(ctx, patch)
	}
	return err
}
