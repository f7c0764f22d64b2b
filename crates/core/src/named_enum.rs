/// Declares an enum whose variants have one spelling in the store, in JSON output and on the
/// command line. The first variant is the default.
macro_rules! named_enum {
    (
        $(#[$doc:meta])*
        $name:ident {
            $first:ident = $first_word:literal,
            $($variant:ident = $word:literal,)*
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            #[default]
            #[serde(rename = $first_word)]
            $first,
            $(#[serde(rename = $word)] $variant,)*
        }

        impl $name {
            /// Every variant, in the order of declaration.
            pub const ALL: &[Self] = &[Self::$first $(, Self::$variant)*];

            /// The variant's spelling.
            pub const fn as_str(self) -> &'static str {
                match self {
                    Self::$first => $first_word,
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> std::result::Result<Self, String> {
                match word {
                    $first_word => Ok(Self::$first),
                    $($word => Ok(Self::$variant),)*
                    _ => {
                        let known = [$first_word $(, $word)*].join(", ");
                        Err(format!("`{}` is not one of: {known}", word.escape_debug()))
                    }
                }
            }
        }
    };
}

pub(crate) use named_enum;
