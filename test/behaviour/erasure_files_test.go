package behaviour

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	. "orderd/internal/app/apptest"
)

func filesThatHave(t *testing.T, d *Deployment, text string) (names []string) {
	files, err := filepath.Glob(filepath.Join(d.Env()["ORDERD_DATA"], "*"))
	require.NoError(t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		if bytes.Contains(content, []byte(text)) {
			names = append(names, filepath.Base(file))
		}
	}
	return names
}

func TestErasureReachesTheEmbeddedDatabasesFiles(t *testing.T) {
	t.Parallel()
	d := Start(t, Env{"ORDERD_MYSQL": ""})
	cancelled(d, personal("A"))
	awaitIndexed(d)
	require.NotEmpty(t, filesThatHave(t, d, secret))

	// A backup that is under way keeps the old rows in the log, and must not hold up the erasure.
	require.NoError(t, d.DB().Snapshot(t.Context(), func(backup *gorm.DB) error {
		require.NoError(t, backup.Exec("SELECT COUNT(*) FROM orders").Error)
		erase(d).Is(200)
		return nil
	}))
	awaitErasureJobs(d)
	require.Empty(t, filesThatHave(t, d, secret))
}
