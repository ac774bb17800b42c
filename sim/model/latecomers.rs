//! An instance is what there is to place at the start. Those that arrive later can be put back.

use std::borrow::Cow;

use super::{Instance, Tenancy};

impl Instance {
    pub(crate) fn leave_out_latecomers(&mut self) {
        let Self { application, timeline, .. } = self;
        if !timeline.tenancies.is_empty() {
            let is_live = |source| timeline.tenancy(source).is_none_or(Tenancy::is_live_at_start);
            application.leave_out(&application.absent_unless(is_live));
        }
    }

    /// As if all were there at once. What failures have left of a planner's problem stays as it is.
    pub(crate) fn with_everyone(&self) -> Cow<'_, Self> {
        match self.application.absent().is_empty() || !self.application.is_whole() {
            true => Cow::Borrowed(self),
            false => Cow::Owned(self.with_application(self.application.with_everyone())),
        }
    }
}
