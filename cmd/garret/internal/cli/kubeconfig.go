package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/garret-io/garret/cmd/garret/internal/remote"
	"github.com/garret-io/garret/cmd/garret/internal/session"
)

func kubeconfigCommand() *cobra.Command {
	var merge bool
	var name string
	in := define(&cobra.Command{
		Use:   "kubeconfig",
		Short: "Set kubectl up for the server",
		Long: `Print a kubeconfig for the server's own API, or merge it into yours. It holds no
secret: kubectl runs "garret token", and so acts as whoever is signed in.`,
		Example: "  garret kubeconfig --merge\n  garret kubeconfig > garret.kubeconfig",
		Args:    takes(cobra.NoArgs),
	}, func(_ context.Context, in *invocation, _ []string) error {
		config, err := in.pluginKubeconfig(name)
		if err != nil {
			return err
		}
		if merge {
			return in.mergeKubeconfig(config)
		}
		text, err := clientcmd.Write(*config)
		if err == nil {
			_, err = in.OutOrStdout().Write(text)
		}
		return err
	})
	in.Flags().BoolVar(&merge, "merge", false, "add the context to $KUBECONFIG or ~/.kube/config, and switch to it")
	in.Flags().StringVar(&name, "context", "", "`name` of the context (default: garret-HOST-PORT)")
	return in.Command
}

func (in *invocation) pluginKubeconfig(name string) (*clientcmdapi.Config, error) {
	target, err := in.target()
	if err != nil {
		return nil, err
	}
	plugin, err := in.plugin(target.Server)
	if err != nil {
		return nil, err
	}
	if name == "" {
		name = "garret-" + strings.ReplaceAll(strings.TrimPrefix(target.Server, "https://"), ":", "-")
	}
	return &clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: target.Server + remote.ManagementPath, CertificateAuthorityData: []byte(target.CA)}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Exec: plugin}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, nil
}

// plugin has absolute paths, so that it works in any folder and environment.
func (in *invocation) plugin(server string) (*clientcmdapi.ExecConfig, error) {
	// Not os.Executable, which follows the link that a package manager moves at each upgrade.
	program, err := exec.LookPath(os.Args[0])
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return nil, fmt.Errorf("finding this program: %w", err)
	}
	var path string
	flag := "--kubeconfig"
	if in.kubeconfig != "" {
		path, err = filepath.Abs(in.kubeconfig)
	} else {
		flag = "--config"
		path, err = session.Path(in.sessionPath)
	}
	return &clientcmdapi.ExecConfig{
		APIVersion:      clientauthv1.SchemeGroupVersion.String(),
		Command:         program,
		Args:            []string{"token", "--server", server, flag, path},
		InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		InstallHint:     "If garret has moved, run: garret kubeconfig --merge",
	}, err
}

func (in *invocation) mergeKubeconfig(ours *clientcmdapi.Config) error {
	files := clientcmd.NewDefaultPathOptions()
	merged, err := files.GetStartingConfig()
	if err != nil {
		return fmt.Errorf("reading your kubeconfig: %w", err)
	}
	maps.Copy(merged.Clusters, ours.Clusters)
	maps.Copy(merged.AuthInfos, ours.AuthInfos)
	maps.Copy(merged.Contexts, ours.Contexts)
	merged.CurrentContext = ours.CurrentContext
	if err := clientcmd.ModifyConfig(files, *merged, false); err != nil {
		return fmt.Errorf("writing your kubeconfig: %w", err)
	}
	in.notef("Switched to the context %s in %s.", ours.CurrentContext, files.GetDefaultFilename())
	in.notef("Try: kubectl auth whoami")
	return nil
}
