package app

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"orderd/internal/auth"
)

// KeyFile is where the generated admin key is, or "" if none is generated.
func (s Settings) KeyFile() string {
	if len(s.APIKey) > 0 || s.Storage.MySQL != "" {
		return ""
	}
	return filepath.Join(s.Storage.Data, "api-key")
}

func (s Settings) adminKeys() ([]string, error) {
	path := s.KeyFile()
	if path == "" {
		return s.APIKey, nil
	}
	key, err := secretOnFile(path, auth.NewSecret)
	if err == nil && len(key) < apiKeyLengthMin {
		err = fmt.Errorf("the key in %s has fewer than %d characters; delete the file to get a new one", path, apiKeyLengthMin)
	}
	return []string{key}, err
}

// secretOnFile reads a secret, or generates and writes it if the file is missing or empty.
func secretOnFile(path string, generate func() string) (string, error) {
	content, err := os.ReadFile(path)
	secret := strings.TrimSpace(string(content))
	if errors.Is(err, fs.ErrNotExist) || err == nil && secret == "" {
		secret = generate()
		err = os.WriteFile(path, []byte(secret+"\n"), 0o600)
	}
	return secret, err
}
