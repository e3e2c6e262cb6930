// What bulk copies and tensor copies share: the optional cache hint and multicast mask.
#ifndef OX_NVVM_BULK_H
#define OX_NVVM_BULK_H

#include "dialects/nvvm/rows.h"

#define HINT_SYNTAX "(`l2_cache_hint` `=` $l2CacheHint^)? "
#define WITH_HINT "<l2CacheHint?.L2::cache_hint>"
#define HINT "<l2CacheHint?, $l2CacheHint>"
#define MULTICAST_SYNTAX "(`multicast_mask` `=` $multicastMask^)? "
#define WITH_MULTICAST "<multicastMask?.multicast::cluster>"
#define MULTICAST "<multicastMask?, $multicastMask>"
#define COMPLETES ".mbarrier::complete_tx::bytes"

#endif
