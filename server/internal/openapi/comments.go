package openapi

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// comments finds what the protos say about a descriptor that was compiled
// without its source. The zero value finds nothing.
type comments struct{ source *protoregistry.Files }

func (c comments) of(descriptor protoreflect.Descriptor) string {
	commented, err := c.source.FindDescriptorByName(descriptor.FullName())
	if err != nil {
		return ""
	}
	return Comment(commented)
}

// Comment returns the comment above a declaration, with each paragraph on one
// line. Only the descriptors from gen.Descriptors have comments.
func Comment(descriptor protoreflect.Descriptor) string {
	text := descriptor.ParentFile().SourceLocations().ByDescriptor(descriptor).LeadingComments
	paragraphs := strings.Split(text, "\n\n")
	for i, paragraph := range paragraphs {
		paragraphs[i] = strings.Join(strings.Fields(paragraph), " ")
	}
	return strings.Join(paragraphs, "\n\n")
}
