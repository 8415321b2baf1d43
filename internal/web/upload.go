package web

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"

	"orderd/internal/platform/errs"
	"orderd/internal/settlement"
)

const uploadFieldBytesMax = 1 << 10

// Upload is a form that may carry a statement, in a part named "file".
type Upload struct {
	Fields url.Values
	// File is nil if the form has no such part.
	File     *io.SectionReader
	FileName string
	FileHash []byte
}

// ReadUpload streams a form's file to the spool. It refuses a field that is not named, or comes twice.
func ReadUpload(form *multipart.Reader, spool *settlement.Spool, fields ...string) (Upload, error) {
	upload := Upload{Fields: url.Values{}}
	for {
		part, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a form that was cut short.
			return upload, nil
		}
		if err != nil {
			return upload, damagedUpload(err)
		}

		name := part.FormName()
		switch {
		case upload.Fields.Has(name), name == "file" && upload.File != nil:
			return upload, errs.Invalid("%s is given twice", name)
		case name == "file":
			err = upload.readFile(part, spool)
		case slices.Contains(fields, name):
			err = upload.readField(part)
		default:
			return upload, errs.Invalid("unknown field %.40q", name)
		}
		if err != nil {
			return upload, damagedUpload(err)
		}
	}
}

func (u *Upload) readFile(part *multipart.Part, spool *settlement.Spool) error {
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(spool, hash), part); err != nil {
		return err
	}
	u.File = spool.File()
	u.FileName = part.FileName()
	u.FileHash = hash.Sum(nil)
	return nil
}

func (u *Upload) readField(part *multipart.Part) error {
	value, err := io.ReadAll(http.MaxBytesReader(nil, part, uploadFieldBytesMax))
	u.Fields.Set(part.FormName(), string(value))
	return err
}

// damagedUpload blames the sender, unless it was the disk that failed or the spool that refused.
func damagedUpload(err error) error {
	if _, diskFailed := errors.AsType[*fs.PathError](err); diskFailed || errs.Definite(err) {
		return err
	}
	return errs.Invalid("the form is damaged, or was cut short").Because(err)
}
