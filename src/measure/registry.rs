//! Turns the list of measures into the enum and everything that depends on its variants.

use crate::{Error, Result, Target};

#[derive(PartialEq)]
pub(super) enum Better {
    Higher,
    Lower,
}

/// What a measure asks of the target.
pub(super) enum Needs {
    Nothing,
    AnyTarget,
    Classes,
}

impl Needs {
    pub(super) fn check(self, measure: &'static str, target: &Target) -> Result<()> {
        match self {
            Self::Nothing => Ok(()),
            Self::Classes if target.continuous.is_some() => Err(Error::NeedsClasses { measure }),
            _ if target.is_constant() => Err(Error::ConstantTarget),
            _ => Ok(()),
        }
    }
}

/// What the bindings were given beside a name. An entry's parameter is named after its field.
#[cfg(feature = "python")]
#[derive(Default)]
pub(crate) struct Parameters {
    pub(crate) implicator: Option<crate::Implicator>,
    pub(crate) quantifier: Option<crate::Quantifier>,
    pub(crate) level: Option<f64>,
}

/// An entry is `Variant(parameter: Type): "name", Better, Needs => the boxed prepared measure;`.
macro_rules! measures {
    (
        $(#[$about:meta])*
        pub enum Measure, prepared from ($space:ident, $pairing:ident);
        $(
            $(#[$doc:meta])*
            $variant:ident $(($parameter:ident: $kind:ty))?: $name:literal, $better:ident, $needs:ident
                => $prepare:expr;
        )*
    ) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Measure {
            $($(#[$doc])* $variant $(($kind))?,)*
        }

        impl Measure {
            /// Whether a higher score is the better one.
            pub fn higher_is_better(self) -> bool {
                use registry::Better;
                match self {
                    $(Self::$variant { .. } => Better::$better == Better::Higher,)*
                }
            }

            pub(crate) fn prepare(
                self,
                $space: &crate::kernel::Space,
                $pairing: crate::kernel::Pairing,
            ) -> crate::Result<Box<dyn PreparedMeasure>> {
                match self {
                    $(Self::$variant $(($parameter))? => {
                        registry::Needs::$needs.check($name, &$space.table.target)?;
                        Ok($prepare)
                    })*
                }
            }

            /// None if the name is unknown, or its parameter is not given.
            #[cfg(feature = "python")]
            pub(crate) fn named(name: &str, given: &Parameters) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant $((given.$parameter?))?),)*
                    _ => None,
                }
            }
        }
    };
}
pub(super) use measures;
