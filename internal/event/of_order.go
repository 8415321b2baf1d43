package event

import "gorm.io/gorm"

// OfOrder returns an order's numbered events of some types, oldest first.
func OfOrder(q *gorm.DB, orderNo string, types ...Type) (all []Entry, err error) {
	for after := int64(0); ; after = all[len(all)-1].Seq {
		some, err := read(joined(q, orderNo, types...).Where("f.seq > ?", after).Order("f.seq"), withData)
		if len(some) == 0 || err != nil {
			return all, err
		}
		all = append(all, some...)
	}
}
