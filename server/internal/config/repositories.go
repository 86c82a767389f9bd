package config

import (
	"os"
	"regexp"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
)

// Repositories returns the chart repositories with their credentials. Nobody may change them.
func (s *Settings) Repositories() []*v1.HelmChartRepository {
	if repositories := s.repositories.Load(); repositories != nil {
		return (*repositories)()
	}
	return nil
}

func repositoriesOf(config *v1.Config) []*v1.HelmChartRepository {
	settings, _ := parse(config.GetSpec().GetRaw()) // it was judged when it was written
	for _, repository := range settings.GetApps().GetRepositories() {
		repository.Username, repository.Password = resolve(repository.GetUsername()), resolve(repository.GetPassword())
	}
	return settings.GetApps().GetRepositories()
}

var variableReference = regexp.MustCompile(`^\$[A-Za-z_]\w*$`)

// resolve reads a value written as $NAME from the environment. Only administrators write these.
func resolve(value string) string {
	if variableReference.MatchString(value) {
		return os.Getenv(value[1:])
	}
	return value
}
