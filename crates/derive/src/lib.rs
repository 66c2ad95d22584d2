//! `#[derive(Declared)]`, so that a tool's arguments are declared once: as the struct that reads them.
//!
//! A field's name is its own in camelCase, and its doc comment is what the model is told. An enum is a choice among its
//! variants in lower case. The code that is made refers to `crate::schema`.
//!
//! | In `#[argument(...)]` | Meaning |
//! |---|---|
//! | `required` | A call without it is refused. |
//! | `kind = PATH` | The schema's type, where the field's own does not say enough. |

use heck::ToLowerCamelCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Expr, ExprLit, Field, Lit, Meta, ext::IdentExt};

#[proc_macro_derive(Declared, attributes(argument))]
pub fn derive_declared(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input).and_then(|input| declared(&input)).unwrap_or_else(Error::into_compile_error).into()
}

fn declared(input: &DeriveInput) -> syn::Result<TokenStream> {
    let kind = match &input.data {
        Data::Struct(data) => {
            let fields = data.fields.iter().map(field).collect::<syn::Result<Vec<_>>>()?;
            quote!(Type::Object(&[#(#fields),*]))
        }
        Data::Enum(data) => {
            let names = data.variants.iter().map(|variant| variant.ident.to_string().to_lowercase());
            quote!(Type::Choice(&[#(#names),*]))
        }
        Data::Union(_) => return Err(Error::new_spanned(&input.ident, "a union has no schema")),
    };
    let (name, (parameters, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        impl #parameters crate::schema::Declared for #name #arguments {
            const TYPE: crate::schema::Type = {
                use crate::schema::*;
                #kind
            };
        }
    })
}

fn field(field: &Field) -> syn::Result<TokenStream> {
    let name = field.ident.as_ref().ok_or_else(|| Error::new_spanned(field, "an argument needs a name"))?;
    let (name, own_type) = (name.unraw().to_string().to_lower_camel_case(), &field.ty);
    let (mut kind, mut is_required, mut lines) = (quote!(<#own_type as Declared>::TYPE), false, Vec::new());
    for attribute in &field.attrs {
        if let Meta::NameValue(doc) = &attribute.meta
            && let Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) = &doc.value
        {
            lines.push(line.value().trim().to_owned());
        } else if attribute.path().is_ident("argument") {
            attribute.parse_nested_meta(|option| {
                if option.path.is_ident("required") {
                    is_required = true;
                } else if option.path.is_ident("kind") {
                    let given: Expr = option.value()?.parse()?;
                    kind = quote!(#given);
                } else {
                    return Err(option.error("expected `required` or `kind`"));
                }
                Ok(())
            })?;
        }
    }
    let about = lines.join(" ");
    Ok(quote!(Field { name: #name, kind: #kind, is_required: #is_required, about: #about }))
}
