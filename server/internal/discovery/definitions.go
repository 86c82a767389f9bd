package discovery

import (
	"context"

	apiextensionsv1 "github.com/garret-io/garret/gen/garret/apiextensions/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/rpc"
)

// CustomDefinitions lists the kinds that are not built in, of which there are
// none. Terraform's provider insists on the list, and takes the schema of a kind
// that is not in it from OpenAPI v2, as it does for a Deployment.
func CustomDefinitions() *rpc.Service {
	service := rpc.NewService(apiextensionsv1.File_garret_apiextensions_v1_custom_resource_definition_proto, rpc.Gateway(
		apiextensionsv1.RegisterCustomResourceDefinitionServiceHandlerClient, apiextensionsv1.NewCustomResourceDefinitionServiceClient))
	rpc.Handle(service, "ListCustomResourceDefinitions", func(context.Context, *commonv1.ListRequest) (*apiextensionsv1.CustomResourceDefinitionList, error) {
		return &apiextensionsv1.CustomResourceDefinitionList{Metadata: &commonv1.ListMeta{}}, nil
	})
	return service
}
