package event

import "gorm.io/gorm"

// OfOrder returns an order's numbered events of some types, oldest first.
func OfOrder(q *gorm.DB, orderNo string, types ...Type) (all []Entry, err error) {
	err = joined(q, orderNo, types...).Select(columns + ", " + withData).Order("f.seq").Find(&all).Error
	return all, err
}
